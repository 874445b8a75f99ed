"""Log odds for each feature of a sense. `python benchmarks/linking.py fit` writes this file."""

WEIGHTS: dict[str, float] = {
    "thing": 2.5,
    "log rank": -1.0,
    "under artifact.n.01": 1.0,
    "under person.n.01": -1.0,
    "first lemma": 0.7,
    "capitalised": -1.0,
    "instance": -2.0,
    "plant with a food sense": -1.5,
    "made singular": -1.0,
    "labels in its category": 3.0,
}
