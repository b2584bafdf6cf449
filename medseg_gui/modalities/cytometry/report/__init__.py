"""What a result says, shows and writes."""
