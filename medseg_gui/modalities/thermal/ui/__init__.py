"""The thermal tab's widgets."""
