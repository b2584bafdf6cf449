"""What two or more tabs compute."""
