"""The scene classifier: features, then concepts, then a linear scene layer."""
