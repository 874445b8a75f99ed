"""What jobs return. Each is frozen and typed, and is a dict too: `result.logit` or `result["logit"]`."""
