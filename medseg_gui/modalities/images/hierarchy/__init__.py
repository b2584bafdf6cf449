"""A picture's regions, from the finest to a single one."""
