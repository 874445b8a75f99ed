import zipfile

import pytest

from synsight.errors import SynsightError
from synsight.knowledge.linking.words import singulars
from synsight.sources import maven, wordnet
from synsight.sources.wordnet import find_wordnet, fingerprint, read_wordnet


def one_noun(version="3.0"):
    return {
        "data.noun": f"  1 WordNet {version} Copyright\n00000026 00 n 01 widget 0 000 | a small thing\n",
        "index.noun": "widget n 1 0 1 0 00000026\n",
        "cntlist.rev": "widget%1:00:00:: 1 4\n",
        "lexnames": "00\tnoun.artifact\t1\n",
    }


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, newline="\n")
    return folder


def test_every_noun_and_link_is_read(synsets):
    assert len({synset.id for synset in synsets}) == len({synset.wnid for synset in synsets}) == 82_115
    assert sum(len(synset.parents) for synset in synsets) == 75_850 + 8_577
    assert sum(len(synset.parts) for synset in synsets) == 9_097


def test_a_synset_keeps_its_zeros_and_all_its_parents(lexicon):
    person = lexicon.get("n00007846")
    assert person is lexicon.get(" Person.N.01 ")
    assert (person.wnid, person.parents) == ("n00007846", ("causal_agent.n.01", "organism.n.01"))
    assert lexicon.get("n7846") is None


def test_ranks_and_counts_belong_to_each_lemma(lexicon):
    tie = lexicon["necktie.n.01"]
    assert (tie.lemmas, tie.ranks, tie.category) == (("necktie", "tie"), (1, 1), "noun.artifact")
    assert (lexicon["mouse.n.01"].counts, lexicon["mouse.n.04"].ranks) == ((14,), (4, 1))


def test_an_instance_has_parents(lexicon):
    assert lexicon["eiffel_tower.n.01"].instance
    assert "tower.n.01" in lexicon.lineage("eiffel_tower.n.01")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (one_noun("3.1"), "is WordNet 3.1"),
        (one_noun() | {"data.noun": "hello\n"}, "states no version"),
        (one_noun() | {"index.noun": ""}, "damaged"),
        (one_noun() | {"data.noun": one_noun()["data.noun"][:45]}, "damaged"),
        (one_noun(), "has 1 nouns, not 82,115"),
        ({"data.noun": one_noun()["data.noun"]}, "index.noun"),
    ],
)
def test_anything_but_a_whole_wordnet_30_is_refused(tmp_path, files, message):
    with pytest.raises(SynsightError, match=message):
        read_wordnet(write(tmp_path, files))


def test_the_fingerprint_follows_content_and_not_packing(tmp_path):
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
        for name, text in one_noun().items():
            archive.writestr(f"wordnet/{name}", text)
    packed = fingerprint(tmp_path / "wordnet.zip")
    assert packed == fingerprint(write(tmp_path / "same", one_noun()))
    assert packed != fingerprint(write(tmp_path / "other", one_noun("3.1")))


@pytest.mark.parametrize("place", [".", "dict", "corpora/wordnet"])
def test_a_given_folder_is_searched(tmp_path, place):
    assert write(tmp_path / place, one_noun()).resolve() == find_wordnet(tmp_path)


def test_a_wrong_folder_or_file_is_named(tmp_path):
    with pytest.raises(SynsightError, match="absent does not exist"):
        find_wordnet(tmp_path / "absent")
    with pytest.raises(SynsightError, match=r"holds no data\.noun"):
        find_wordnet(tmp_path)
    with pytest.raises(SynsightError, match="Cannot read WordNet"):
        read_wordnet(write(tmp_path, {"notes.txt": "no archive"}) / "notes.txt")


def test_the_jar_serves_only_where_nltk_has_no_wordnet(tmp_path, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setattr(maven, "fetch", lambda jars: [tmp_path / jar.sha256 for jar in jars])
    assert find_wordnet() == tmp_path / wordnet.JAR_SHA256
    assert write(tmp_path / "corpora/wordnet", one_noun()).resolve() == find_wordnet()


@pytest.mark.filterwarnings("ignore:The multilingual functions")
def test_counts_and_singulars_are_those_of_nltk(synsets, data, monkeypatch):
    from nltk.corpus.reader import WordNetCorpusReader
    from nltk.data import ZipFilePathPointer

    monkeypatch.setattr("nltk.data.path", [str(data / "nltk_data")])
    monkeypatch.setattr(WordNetCorpusReader, "map_wn", lambda _: None)
    nltk = WordNetCorpusReader(
        ZipFilePathPointer(str(data / "nltk_data/corpora/wordnet.zip"), "wordnet/"), None
    )
    for ours in synsets[::200]:
        assert ours.counts == tuple(lemma.count() for lemma in nltk.synset(ours.id).lemmas())
    for plural, singular in nltk.MORPHOLOGICAL_SUBSTITUTIONS["n"]:
        assert f"sto{singular}" in singulars(f"sto{plural}")
    for word in ("mice", "geese", "knives", "children", "cacti", "larvae", "tomatoes", "vertices", "aquaria"):
        assert nltk.morphy(word, "n") in singulars(word)
