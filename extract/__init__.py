"""Images to activations. Only the modules that build a network import torch."""
