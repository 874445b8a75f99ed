"""What names mean: linking them to synsets, and the kinds, parts and context of concepts."""
