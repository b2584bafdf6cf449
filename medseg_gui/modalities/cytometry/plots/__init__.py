"""The sheet of plots, as plain data."""
