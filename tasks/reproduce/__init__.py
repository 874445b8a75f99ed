"""The papers' experiments, run through the product's own pipeline."""
