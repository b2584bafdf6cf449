"""What the reader decides, from findings to the signed report."""
