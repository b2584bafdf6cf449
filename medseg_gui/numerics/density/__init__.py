"""Cepel (Stanski and Hellwich 2012): densities in many dimensions, built from densities in one."""
