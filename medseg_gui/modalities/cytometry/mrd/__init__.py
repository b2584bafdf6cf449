"""Minimal residual disease: finding blasts, and stating how many there are."""
