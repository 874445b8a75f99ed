"""Rewrite knowledge/linking/typical.json: how well each sense of a word fits that word in a caption.

python benchmarks/linking_typical.py

A sentence encoder compares "there is a plate in the picture" with WordNet's entry for each sense of `plate`.
It sees no labels. It needs the `benchmark` extra, and about three minutes of one core.
"""

import json

import torch
from transformers import AutoModel, AutoTokenizer

from synsight.core.progress import progress
from synsight.knowledge.linking.lexicon import Lexicon
from synsight.knowledge.linking.typical import TABLE
from synsight.knowledge.linking.words import squeeze
from synsight.sources.records import Synset
from synsight.sources.wordnet import find_wordnet, read_wordnet

ENCODER = "sentence-transformers/all-mpnet-base-v2"
CAPTION = "there is a {} in the picture"
LIVING = {"noun.animal", "noun.plant"}
VISIBLE = LIVING | {f"noun.{name}" for name in ("artifact", "body", "food", "object", "substance", "Tops")}
BATCH = 64


def contested(lexicon: Lexicon, synsets: list[Synset]) -> dict[str, list[Synset]]:
    """The words with several visible senses, unless those are only species that share a name."""
    words = {}
    for lemma in sorted({lemma for synset in synsets for lemma in synset.lemmas if lemma.islower()}):
        senses = dict.fromkeys(sense.synset for sense in lexicon.senses(lemma))
        visible = [synset for synset in senses if synset.category in VISIBLE and not synset.instance]
        categories = {synset.category for synset in visible}
        if len(visible) > 1 and (len(categories) > 1 or not categories <= LIVING):
            words.setdefault(squeeze(lemma), (lemma, visible))
    return dict(words.values())


@torch.inference_mode()
def encode(texts: set[str]) -> dict[str, torch.Tensor]:
    """A unit vector for each text."""
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModel.from_pretrained(ENCODER, use_kernels=False).eval().bfloat16()
    ordered, vectors = sorted(texts, key=lambda text: (len(tokenizer.tokenize(text)), text)), []
    for start in progress("Encoding", range(0, len(ordered), BATCH)):
        batch = ordered[start : start + BATCH]
        tokens = tokenizer(batch, padding=True, truncation=True, max_length=40, return_tensors="pt")
        states = model(**tokens)[0].float() * tokens["attention_mask"][..., None]  # (texts, tokens, width)
        vectors += torch.nn.functional.normalize(states.sum(1))
    return dict(zip(ordered, vectors, strict=True))


def entry(lexicon: Lexicon, synset: Synset) -> str:
    parent = next((parent.lemmas[0] for parent in lexicon.parents(synset)), "")
    return f"{', '.join(synset.lemmas)} ({parent}): {synset.gloss}"


def main() -> None:
    synsets = read_wordnet(find_wordnet())
    lexicon = Lexicon(synsets)
    words = contested(lexicon, synsets)
    entries = {synset.id: entry(lexicon, synset) for senses in words.values() for synset in senses}
    vectors = encode({*entries.values(), *map(CAPTION.format, words)})
    lines = []
    for word, senses in words.items():
        cosines = {s.id: float(vectors[entries[s.id]] @ vectors[CAPTION.format(word)]) for s in senses}
        behind = {synset: round(100 * (max(cosines.values()) - each)) for synset, each in cosines.items()}
        lines.append(f"{json.dumps(squeeze(word))}:{json.dumps(behind, separators=(',', ':'))}")
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
