"""Controls, lists and panels."""
