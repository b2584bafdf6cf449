"""Readers that two or more tabs share."""
