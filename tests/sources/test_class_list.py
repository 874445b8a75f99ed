import pytest

from synsight.errors import SynsightError
from synsight.sources.class_list import read_class_list
from synsight.sources.records import Hint


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("txt", "\ufeffNA\r\npalm, palm tree\r\n\r\nlabel"),
        ("txt", "```\nNA\npalm, palm tree\nlabel\n```\n"),
        ("txt", "1. NA\n2. palm, palm tree\n3. label\n"),
        ("txt", "label 2\nNA 0\npalm, palm tree 1\n"),
        ("txt", "{0: 'NA',\n 1: 'palm, palm tree',\n 2: \"label\"}\n"),
        ("csv", 'NA\n"palm, palm tree"\nlabel\n'),
        ("csv", "Class\nNA\npalm, palm tree\nlabel\n"),
        ("csv", '2,label\n0,NA\n1,"palm, palm tree"\n'),
        ("csv", "Outputs;;\nName;Index;Images\nlabel;2;7\nNA;0;9\npalm, palm tree;1;8\n"),
        ("csv", 'class,label\n2,label\n0,NA\n1,"palm, palm tree"\n'),
        ("json", '["NA", "palm, palm tree", "label"]'),
        ("json", '{"2": "label", "0": "NA", "1": "palm, palm tree"}'),
        ("json", '{"label": 2, "NA": 0, "palm, palm tree": 1}'),
        ("json", '{"size": 5, "id2label": {"0": "NA", "1": "palm, palm tree", "2": "label"}}'),
    ],
)
def test_names_come_in_the_order_of_the_outputs(write, suffix, content):
    classes = read_class_list(write(f"classes.{suffix}", content))
    assert classes == [("NA", Hint()), ("palm, palm tree", Hint()), ("label", Hint())]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("txt", "n02012849 crane\nn03126707 crane, derrick\n"),
        ("csv", 'wnid,name\nn02012849,crane\nn03126707,"crane, derrick"\n'),
        ("json", '{"1": ["n03126707", "crane, derrick"], "0": ["n02012849", "crane"]}'),
    ],
)
def test_both_cranes_keep_their_wnids(write, suffix, content):
    assert read_class_list(write(f"classes.{suffix}", content)) == [
        ("crane", Hint(wnid="n02012849")),
        ("crane", Hint(("derrick",), wnid="n03126707")),
    ]


@pytest.mark.parametrize(
    "names", [["grade 1", "grade 0"], ["20 mph", "30 km"], ["1", "0"], ["1,000 yen", "cat"]]
)
def test_numbers_within_names_are_no_index(write, names):
    assert [name for name, _ in read_class_list(write("classes.txt", "\n".join(names)))] == names


@pytest.mark.parametrize("names", [["no", "yes", "maybe, or not"], ["blank", "0", "1", "2"]])
def test_a_first_class_is_not_taken_for_a_heading(write, names):
    assert [name for name, _ in read_class_list(write("classes.txt", "\n".join(names)))] == names


def test_places_paths_are_named_as_their_folders_are(write):
    classes = read_class_list(write("classes.txt", "/a/abbey 0\n/a/apse/indoor 1\n"))
    assert [name for name, _ in classes] == ["abbey", "apse_indoor"]


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        ("txt", "", "lists no classes"),
        ("txt", "0 cat\n2 dog\n", "no class with the index 1"),
        ("txt", "0 cat\n0 dog\n", "line 2: the index 0 is used twice"),
        ("csv", "index,name\n0,cat\n1,\n", "line 3: the class has no name"),
        ("csv", "index\n0\n1\n", "line 1: the table has no column called name"),
        ("csv", "Birds;\nID;Images\n1;70\n2;85\n", "line 2: the table has no column called name"),
        ("csv", "index,species\n0,palm, palm tree\n1,dog\n", "no column called name"),
        ("csv", ",0\n0,cat\n1,dog\n", "no column called name"),
        ("json", '["cat", null]', "class 1: None is not a name"),
        ("json", '"cat"', "wrong shape"),
        ("json", '["cat",', "not valid JSON"),
    ],
)
def test_a_fault_is_named(write, suffix, content, message):
    with pytest.raises(SynsightError, match=message):
        read_class_list(write(f"classes.{suffix}", content))
