"""Pictures and plots that the user draws on."""
