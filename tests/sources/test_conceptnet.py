import gzip
import json
import random

import pytest

from synsight.errors import SynsightError
from synsight.sources import conceptnet, conceptnet_dump
from synsight.sources.conceptnet import read_conceptnet
from synsight.sources.records import Hint


def row(relation, start, end, weight=1.0):
    details = json.dumps({"surfaceText": 'a "weight": 9, /c/en/x\t', "weight": weight})
    return f"/a/[/r/{relation}/,/c/{start}/,/c/{end}/]\t/r/{relation}\t/c/{start}\t/c/{end}\t{details}\n"


DUMP = "".join(
    [
        row("IsA", "en/bat/n/wn/animal", "en/mammal/n", 2.0),
        row("IsA", "en/bat/n/wikt/en_1", "en/mammal", 0.5),
        row("AtLocation", "en/bat/n/wn/artifact", "en/café", 0.25),
        row("MannerOf", "en/flit/v/wn/motion", "en/bat/v"),
        row("Synonym", "en/alone/n", "en/alone"),
        row("FormOf", "en/bats", "en/bat"),
        row("X]->() DETACH DELETE", "en/a", "en/b"),
        row("IsA", "fr/chat", "fr/animal"),
        row("Synonym", "en/bat", "enm/bakke"),
        "\n",
        "not a row\n",
        "/a\t/r/IsA\t/c/en/a\t/c/en/b\t{broken}\n",
    ]
).encode()


def edges_of(read):
    return {
        (kind, read.terms[start], read.terms[end]): weight
        for kind, edges in read.edges.items()
        for start, end, weight in zip(*edges, strict=True)
    }


@pytest.mark.parametrize(
    "content",
    [DUMP, DUMP.rstrip(), DUMP.replace(b"\n", b"\r\n"), gzip.compress(DUMP[:99]) + gzip.compress(DUMP[99:])],
    ids=["plain", "no last newline", "CRLF", "gzip members"],
)
def test_terms_edges_hints_and_what_was_skipped(write, content):
    read = read_conceptnet(write("dump.csv", content))
    assert read.terms == ["/c/en/bat", "/c/en/café", "/c/en/flit", "/c/en/mammal"]
    assert edges_of(read) == {
        ("IS_A", "/c/en/bat", "/c/en/mammal"): 2.0,
        ("AT_LOCATION", "/c/en/bat", "/c/en/café"): 0.25,
        ("MANNER_OF", "/c/en/flit", "/c/en/bat"): 1.0,
    }
    assert read.hints == {"/c/en/bat": Hint(ancestors=("animal", "artifact"))}
    assert read.not_nouns == {"/c/en/flit"}
    assert read.skipped == {
        "duplicate": 1,
        "self-loop": 1,
        "of another relation": 2,
        "in another language": 2,
        "damaged": 2,
    }


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({"relations": ["/r/FormOf", "is_a, AtLocation"]}, {"FORM_OF", "IS_A", "AT_LOCATION"}),
        ({"min_weight": 1}, {"IS_A", "MANNER_OF"}),
        ({"language": "fr"}, {"IS_A"}),
    ],
)
def test_options_choose_the_edges(write, options, kinds):
    assert set(read_conceptnet(write("dump.csv", DUMP), **options).edges) == kinds


def test_small_blocks_give_what_a_line_loop_gives(write, monkeypatch):
    monkeypatch.setattr(conceptnet_dump, "BLOCK", 1000)
    monkeypatch.setattr(conceptnet, "PENDING", 20)
    draw = random.Random(0)
    lines, expected = [], {}
    for _ in range(2000):
        start, end = (f"{draw.choice(['en', 'en', 'de'])}/w{draw.randrange(15)}" for _ in range(2))
        relation, kind = draw.choice([("IsA", "IS_A"), ("dbpedia/knownFor", "DBPEDIA_KNOWN_FOR")])
        lines.append(row(relation, start + draw.choice(["", "/n"]), end, weight := draw.random()))
        if start != end and start[:2] == end[:2] == "en":
            edge = kind, f"/c/{start}", f"/c/{end}"
            expected[edge] = max(weight, expected.get(edge, 0))
    read = read_conceptnet(write("dump.csv.gz", gzip.compress("".join(lines).encode())))
    assert edges_of(read) == expected
    assert read.skipped.total() + len(expected) == len(lines)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (gzip.compress(DUMP)[:-30], {}, "cut off"),
        (gzip.compress(DUMP)[:-4], {}, "cut off"),
        (gzip.compress(DUMP)[:-8] + bytes(8), {}, "damaged"),
        (DUMP[:200], {}, "cut off"),
        (b"image,scene\n", {}, "is not ConceptNet's dump"),
        (gzip.compress(b"x" * (3 << 20)), {}, "over the limit"),
        (b"", {}, "has no edge"),
        (DUMP, {"language": "english"}, "has no edge"),
        (DUMP, {"relations": ["KindOf"]}, "no relation 'KindOf'; choose from Antonym"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(write, content, options, message):
    with pytest.raises(SynsightError, match=message):
        read_conceptnet(write("dump.csv", content), **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SynsightError, match="Cannot read"):
        read_conceptnet(tmp_path / "typo.csv")


def test_every_row_of_the_real_sample_is_kept_or_counted(data):
    read = read_conceptnet(data / "conceptnet" / "official-sample.csv")
    assert edges_of(read)["AT_LOCATION", "/c/en/wheat", "/c/en/field"] == 2.0
    assert len(edges_of(read)) + read.skipped.total() == 764
    assert "damaged" not in read.skipped
