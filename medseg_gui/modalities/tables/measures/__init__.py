"""What is said of the data and of a selection."""
