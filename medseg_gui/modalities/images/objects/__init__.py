"""What the user picks from the regions."""
