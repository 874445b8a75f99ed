import pytest

from synsight.knowledge.linking.lexicon import Lexicon
from synsight.sources.wordnet import find_wordnet, read_wordnet


@pytest.fixture(scope="session")
def synsets():
    return read_wordnet(find_wordnet())


@pytest.fixture(scope="session")
def lexicon(synsets):
    return Lexicon(synsets)
