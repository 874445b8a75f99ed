import pytest

from synsight import SynsightError


def test_slices_and_their_images(ask):
    assert ask("slices", "slice accuracy rest") == [("kitchen, with table", 0, 0.5)]
    assert ask("slice-images", "image", of="kitchen") == ["kitchen/k2.jpg", "kitchen/k3.jpg"]
    with pytest.raises(SynsightError, match="has not run, or confirmed none"):
        ask("slice-images", of="bedroom")


def test_an_error_in_a_failing_slice_is_no_suspect_label(ask, make, homes):
    assert ask("suspect-labels", "image") == ["kitchen/k4.jpg"]
    try:
        make.failing(homes, "houses", ["kitchen/k4.jpg"])
        assert ask("suspect-labels") == []
    finally:
        make.failing(homes, "houses", ["kitchen/k2.jpg", "kitchen/k3.jpg"])
