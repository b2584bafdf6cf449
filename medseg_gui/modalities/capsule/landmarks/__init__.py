"""The organs, and the landmarks between them."""
