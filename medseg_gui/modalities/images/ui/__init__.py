"""The Images tab in the window."""
