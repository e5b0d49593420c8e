"""The little arithmetic that a mended formula may need besides numpy's."""
