"""Gates, and the events that they hold."""
