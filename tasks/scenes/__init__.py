"""Scene models: train, evaluate, teach, predict, and the one that ships."""
