"""Regions of an image, and the words for them."""
