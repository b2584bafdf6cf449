"""Qt parts that the tabs share."""
