"""HTML and pictures."""
