"""The default: which relations chance cannot explain."""
