"""Contraction: measuring it, and taking it out of the movie."""
