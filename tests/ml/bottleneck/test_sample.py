import numpy as np

from synsight.ml.bottleneck.table import ImageTable


def test_a_sample_is_bounded_and_keeps_shares_and_small_classes():
    labels = np.tile(np.repeat([0, 1, 2], [6000, 3000, 7]), 2)
    photos = np.r_[np.arange(9007), np.full(9007, -1)]
    table = ImageTable(None, ("a", "b", "c"), None, labels, labels, photos, labels)
    kept = table.sample(907, 10_000, 0)
    assert np.bincount(labels[kept & table.on_disk]).tolist() == [600, 300, 7]
    assert kept[~table.on_disk].all()
