"""The default way of finding blasts, and the gates that clean a sample for it."""
