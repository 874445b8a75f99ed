"""Data sets, models, predictions and names, as the graph stores them."""
