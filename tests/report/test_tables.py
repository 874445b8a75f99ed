import csv
import io
import json

import numpy as np

from synsight.report import tables


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    text = tables.as_csv([{"name": "=SUM(A1)", "weight": -1.5, "kinds": ["a,b", "c"]}])
    assert list(csv.reader(io.StringIO(text)))[1] == ["'=SUM(A1)", "-1.5", '["a,b", "c"]']


def test_a_table_cannot_move_the_cursor():
    assert tables.as_table([{"name": "a\x1b[2J\nb", "n": 3}]).splitlines()[2] == r"a\x1b[2J\nb  3"


def test_json_is_valid_for_nan_and_arrays():
    assert json.loads(tables.as_json({"auc": float("nan"), "v": np.array([1, np.inf])})) == {
        "auc": None,
        "v": [1, None],
    }
