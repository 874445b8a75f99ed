import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.io import savemat

from synsight.errors import SynsightError
from synsight.sources import matlab
from synsight.sources.ade20k_index import read_index

COUNTS = arrays(
    st.sampled_from(["u1", "i2", "u2", "i4", "i8", "f4", "f8"]),
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=st.integers(0, 3),
)


@given(COUNTS, st.booleans())
def test_a_matrix_gives_what_is_not_zero_and_its_neighbours_stay_whole(tmp_path_factory, counts, compress):
    file = tmp_path_factory.mktemp("matlab") / "a.mat"
    fields = {"before": "café", "counts": counts, "after": [[7, 0]]}
    savemat(file, {"other": 1, "a": fields, "last": 2}, do_compression=compress)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matlab, "_BLOCK", 16)
        rest, found = matlab.read_struct(file, "a", ["counts"])
    flat = counts.ravel(order="F")
    assert [each.tolist() for each in found["counts"]] == [
        flat.nonzero()[0].tolist(),
        flat[flat > 0].tolist(),
    ]
    assert (rest["before"].item(), rest["counts"].size, rest["after"].tolist()) == ("café", 0, [[7, 0]])


@pytest.mark.parametrize("compress", [False, True])
def test_an_index_that_is_cut_off_or_garbled_anywhere_is_named(tmp_path, compress):
    texts = ("filename", "folder", "scene", "objectnames", "wordnet_hypernym", "wordnet_gloss")
    index = {name: np.array(["a"], object) for name in texts} | {"objectPresence": 2.0, "objectIsPart": 1.0}
    savemat(file := tmp_path / "index.mat", {"index": index}, do_compression=compress)
    assert read_index(file).photos[0].objects == ("a",)
    whole = file.read_bytes()
    cut = [whole[:size] for size in range(0, len(whole), 3)]
    garbled = [whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :] for at in range(138, len(whole) - 5, 3)]
    for damaged in cut + garbled * compress:
        file.write_bytes(damaged)
        with pytest.raises(SynsightError, match="is damaged"):
            read_index(file)
