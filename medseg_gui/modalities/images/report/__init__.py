"""What a result says, prints and writes."""
