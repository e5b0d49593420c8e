"""Source as a value: parse it, follow its names, edit it, take it out of a file, and link it into one."""
