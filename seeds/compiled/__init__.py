"""What compiled programs call. An export holds only the definitions that it uses."""
