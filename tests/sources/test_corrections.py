import pytest

from synsight.errors import SynsightError
from synsight.sources.corrections import read_corrections

EXPECTED = {"palm, palm tree": "palm.n.03", "=cup": "n03147509", "NA": ""}


@pytest.mark.parametrize(
    "content",
    [
        'object,synset\n"palm, palm tree",palm.n.03\n\'=cup,n03147509\nNA,\n',
        "object,synset\npalm, palm tree,Palm.N.3\n=cup,n03147509\nNA\n",
        "\ufeffDoubts\r\nSynset;Score;Object\r\npalm.n.03;0,4;palm, palm tree\r\nn03147509;1;'=cup\r\n;;NA",
        "palm, palm tree\tpalm.n.03\n=cup\tn03147509\nNA\t\n",
    ],
    ids=["as written out", "as typed", "from a spreadsheet", "with no header"],
)
def test_corrections_read_the_same(write, content):
    assert read_corrections(write("fix.csv", content)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("thing,meaning\n", "no header row"),
        ("object,synset\nrun,run.v.01\n", "line 2: 'run.v.01' is not a noun synset"),
        ("object,synset\n,cup.n.01\n", "line 2: cup.n.01 has no object"),
        ("object,synset\ncup,cup.n.01\ncup,cup.n.02\n", "line 3: 'cup' has another synset"),
    ],
)
def test_a_fault_is_named(write, content, message):
    with pytest.raises(SynsightError, match=message):
        read_corrections(write("fix.csv", content))
