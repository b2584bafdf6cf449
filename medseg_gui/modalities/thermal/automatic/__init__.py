"""The default body mask and features."""
