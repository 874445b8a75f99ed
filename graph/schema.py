"""What Synsight writes: its labels, properties, edge sources and keys. All else in a graph is the user's."""

from urllib.parse import quote, unquote

FORMAT = 3
DOUBTFUL = 0.6  # a link with less confidence than this is listed for review, and names nothing

PROPERTIES: dict[str, tuple[str, ...]] = {
    "Meta": ("format",),
    "Source": ("digest",),
    "Concept": ("id",),
    "Synset": ("wnid", "lemmas", "gloss", "category", "ranks", "counts", "instance"),
    "Term": (),
    "Dataset": ("root", "digest", "columns", "drawn", "words", "foreign"),
    "Image": (
        "path",
        "sha256",
        "split",
        "annotated",
        "shows_digest",
        "prediction",
        "confidence",
        "predicted_by",
    ),
    "Object": ("hint", "seen"),
    "Class": ("hint", "seen"),
    "Model": (
        *(
            "kind",
            "run",
            "folder",
            "settings",
            "seed",
            "dataset",
            "network",
            "embedding",
            "features",
            "outputs",
        ),
        *("alignment", "aligned_folder", "aligned_embedding"),
    ),
    "Run": ("folder", "embedding"),
    "Output": ("index", "wnid"),
    "Feature": ("id", "layer", "index", "column", "labelled_by"),
    "Prediction": (
        "model",
        "label",
        "sha256",
        "confidence",
        "truth",
        "correct",
        "unfamiliar",
        "logit",
        "bias",
        "rest",
        "positives",
        *("unnamed", "estimated", "rival", "annotation"),
    ),
    "Audit": ("model", "dataset", "kind", "basis", "notes", "settings"),
    "Finding": (
        *("model", "dataset", "rank", "class", "concept", "words", "verdict", "shortcut", "suspicion"),
        *("effect", "interval", "share", "p", "swaps", "prevalence", "elsewhere"),
        *("relation", "fact", "summary"),
    ),
    "Slice": (
        *("model", "dataset", "rank", "class", "words", "shown"),
        *("images", "accuracy", "interval", "rest", "p"),
    ),
    "Staged": (),  # not yet, or no longer, part of the graph; the next write deletes it
    "Retired": (),  # gone from its source, and kept for what a user added to it
}
EDGE_SOURCES = ("wordnet", "conceptnet", "dataset", "link", "model", "align", "explain", "annotate", "audit")
INDEXES = {"Synset": ("id", "wnid"), "Concept": ("id", "name"), "Image": ("name",)}

WORDNET, CONCEPTNET = "synset/", "term/"  # Each is a scope, and the key of the Source node that describes it.
PHRASES = "phrase/"  # the start of the id and the key of each phrase of a user's
AD_HOC = "ad-hoc"  # the data set of images that were explained by path; its root is the file system's


def synset_key(synset: str) -> str:
    return f"synset/{synset}"


def phrase_id(phrase: str) -> str:
    return f"{PHRASES}{plain_name(phrase)}"


def concept_key(concept: str) -> str:
    """The key of a synset (`chair.n.01`), a term (`/c/en/chair`) or a phrase (`phrase/red crest`)."""
    if concept.startswith(PHRASES):
        return concept
    return f"term{concept}" if concept.startswith("/") else synset_key(concept)


def dataset_key(name: str) -> str:
    """The key of a data set, and the start of the keys of all that belongs to it."""
    return f"dataset/{quote(name, safe='')}/"


def dataset_of(key: str) -> str:
    """The name of the data set that a key belongs to."""
    return unquote(key.split("/", 2)[1])


def model_key(name: str) -> str:
    """The key of a model, and the start of the keys of its features and outputs."""
    return f"model/{quote(name, safe='')}/"


def prediction_key(model: str, image_key: str = "") -> str:
    return f"prediction/{quote(model, safe='')}/{image_key}"


def plain_name(name: str) -> str:
    """A name without the differences that users do not mean: letter case, underscores and spacing."""
    return " ".join(name.replace("_", " ").casefold().split())
