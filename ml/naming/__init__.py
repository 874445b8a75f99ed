"""Choosing names for a network's features, and verifying them."""
