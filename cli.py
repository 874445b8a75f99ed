"""The command line: options in, tables out. Each command calls one method of the class Synsight."""

import gc
import io
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from .report import groups, words
from .terminal import (
    PATH,
    PlainErrors,
    Sides,
    asker,
    dataset_options,
    features,
    force,
    graph,
    lists,
    model_option,
    not_a_file,
    number_pairs,
    pairs,
    path_lists,
    recipe,
    reports,
    seed,
    show,
    surveyed,
    task,
    yes,
)

BROWSER_QUERY = (
    "MATCH path = (:Image)<-[:ABOUT]-(:Prediction)-[:RELIES_ON]->()-[:IS_A*0..2]->() RETURN path LIMIT 80"
)


@click.group(
    cls=PlainErrors, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="synsight")
def main() -> None:
    """Ask an image classifier why, in Cypher.

    Start with: synsight demo
    """
    for stream in (sys.stdout, sys.stderr):  # Windows and some locales default to a legacy encoding.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(100_000)  # jobs make millions of small objects, and hardly a cycle
    warnings.simplefilter("ignore", FutureWarning)  # they are for libraries' authors, not for users


@main.command()
@click.argument("photos", nargs=-1, type=PATH)
@features
@reports
def demo(photos: tuple[Path, ...], features: bool, form: str | None) -> None:
    """Explain images with ResNet-18 and with a ready scene model.

    Example: synsight demo my-room.jpg
    """
    if form:
        return show(graph().demo(photos), form)
    space = graph()
    space.demo(
        photos,
        features=features,
        show=lambda explanation: click.echo(f"\n{words.describe(explanation, features)}"),
    )
    if (state := space.status()).browser:
        click.echo(f"\nNeo4j Browser: {state.browser}")
        click.echo(f"Log in as {state.username}, with the password in {state.password_file}")
    click.echo(f"\nTry this in Browser:\n  {BROWSER_QUERY}\nOr list the ready queries:\n  synsight query")


@main.group()
def db() -> None:
    """Manage the local Neo4j server."""


@db.command("start")
@reports
def db_start(form: str | None) -> None:
    """Start the server. Any command that needs it does this too."""
    show(graph().start(), form)


@db.command("stop")
def db_stop() -> None:
    """Stop the server."""
    click.echo("Stopped Neo4j." if graph().stop() else "Neo4j was not running.", err=True)


@db.command("status")
@reports
def db_status(form: str | None) -> None:
    """Show where the server is and what it holds."""
    show(graph().status(), form)


@db.command("open")
@reports
def db_open(form: str | None) -> None:
    """Open Neo4j Browser, with Synsight's style and guide."""
    space = graph()
    if space.uri:
        raise click.ClickException(
            "Synsight can open Browser for only its own server. Unset NEO4J_URI, or use that server's tools."
        )
    state = space.start()
    show({name: state[name] for name in ("browser", "username", "password_file")}, form)
    if state.browser and sys.stdout.isatty():
        click.launch(state.browser)


@db.command("backup")
@click.argument("file", type=PATH)
def db_backup(file: Path) -> None:
    """Write the graph and the model files to one file.

    Example: synsight db backup graph.synsight
    """
    graph().backup(file)
    click.echo(f"Wrote {file}.", err=True)


@db.command("restore")
@click.argument("file", type=PATH)
@click.option("--overwrite", "--yes", is_flag=True, help="Replace the graph that this home has.")
def db_restore(file: Path, overwrite: bool) -> None:
    """Load a backup into this home.

    Example: synsight db restore graph.synsight
    """
    graph().restore(file, overwrite=overwrite)
    click.echo(f"Restored {file}.", err=True)


@main.command()
@click.argument("source")
@click.option("--to", "folder", type=PATH, help="Where to put it. Default: the shared cache.")
@click.option("--url", help="A mirror folder, ending in a slash, or one file of another release.")
@yes
def fetch(source: str, folder: Path | None, url: str | None, yes: bool) -> None:
    """Download ade20k, conceptnet, coco or imagenet from its makers.

    Example: synsight fetch conceptnet
    """
    click.echo(graph().fetch(source, confirm=asker(yes), folder=folder, url=url))


@main.group()
def ingest() -> None:
    """Load knowledge, data sets and models into the graph."""


@ingest.command("wordnet")
@click.option(
    "--from", "folder", type=PATH, help="A folder or zip of WordNet 3.0. Default: NLTK's, or a download."
)
@force
@reports
def ingest_wordnet(form: str | None, **given: Any) -> None:
    """Load WordNet's nouns."""
    show(graph().ingest_wordnet(**given), form)


@ingest.command("conceptnet")
@click.argument("file", type=PATH)
@click.option(
    "--relations", metavar="A,B", default="", help="Such as IsA,HasA. Default: all but the lexical ones."
)
@click.option("--language", default="en", show_default=True, help="The language of both ends of an edge.")
@click.option("--min-weight", type=float, default=0, help="Leave out lighter edges.")
@force
@reports
def ingest_conceptnet(form: str | None, **given: Any) -> None:
    """Load ConceptNet's dump, and link its terms to synsets.

    Example: synsight ingest conceptnet conceptnet-assertions-5.7.0.csv.gz
    """
    show(graph().ingest_conceptnet(**given), form)


@ingest.command("ade20k")
@click.argument("folder", type=PATH)
@dataset_options
def ingest_ade20k(form: str | None, **given: Any) -> None:
    """Load any release of ADE20K.

    Example: synsight ingest ade20k ADE20K_2016_07_26 --name ade
    """
    show(graph().ingest_ade20k(**given), form)


@ingest.command("coco")
@click.argument("file", type=PATH)
@click.option("--images", type=PATH, required=True, help="The folder of its images.")
@dataset_options
def ingest_coco(form: str | None, **given: Any) -> None:
    """Load a COCO instances file.

    Example: synsight ingest coco instances_val2017.json --images val2017 --name coco
    """
    show(graph().ingest_coco(**given), form)


@ingest.command("images")
@click.argument("source", type=PATH, metavar="DIR|FILE")
@click.option(
    "--labels", type=PATH, multiple=True, help="A label file, or a folder of them, for the images in DIR."
)
@click.option("--image-column", metavar="HEADING", help="The table's column of file names.")
@click.option("--class-column", metavar="HEADING", help="Its classes; A,B for one-hot columns, '' for none.")
@click.option("--objects-column", metavar="HEADING", help="Its objects, in the same way.")
@click.option("--split-column", metavar="HEADING", help="Its splits.")
@click.option("--classes", type=PATH, help="The names of class numbers.")
@dataset_options
def ingest_images(form: str | None, **given: Any) -> None:
    """Load class folders, a flat folder, a labels table, or a folder with its label files.

    Example: synsight ingest images photos/labels.csv --name mine
    """
    show(graph().ingest_images(**given), form)


@ingest.command("model")
@click.argument("source", metavar="NAME|FILE|FOLDER")
@click.option("--name", required=True, metavar="MODEL", help="The model's name in the graph.")
@click.option(
    "--layer", "layers", multiple=True, help="A layer to read; repeat for several. Default: pooled."
)
@click.option(
    "--probe", metavar="DATASET", help="Images to measure on. Without them, the head's weights serve."
)
@click.option("--architecture", metavar="TIMM_NAME", help="The network that a weights file belongs to.")
@click.option("--classes", type=PATH, help="The names of its outputs, in order.")
@task
@click.option("--output", metavar="NAME", help="Which of a model's several outputs holds the logits.")
@click.option("--weights", metavar="KEY", help="Which of a checkpoint's copies of the weights to use.")
@click.option("--ignore", metavar="NAME", multiple=True, help="Tensors of a checkpoint to leave out.")
@click.option("--activation", metavar="NAME", help="What follows a head's hidden layers. Default: relu.")
@click.option(
    "--size", type=Sides(2048), help="The crop that it was trained to see: a side, or HEIGHTxWIDTH."
)
@click.option("--resize", type=Sides(4096), help="The short side before the crop, or HEIGHTxWIDTH.")
@click.option("--mean", type=float, nargs=3, help="What to subtract from R, G and B, each from 0 to 1.")
@click.option("--std", type=click.FloatRange(0, min_open=True), nargs=3, help="What then to divide them by.")
@click.option(
    "--edges",
    type=click.Choice(["correlation", "gradient"]),
    default="correlation",
    help="What ties features to outputs.",
)
@click.option(
    "--engine", type=click.Choice(["local", "ray"]), default="local", help="Where to run the network."
)
@reports
def ingest_model(form: str | None, **given: Any) -> None:
    """Load a classifier's features and outputs.

    Example: synsight ingest model resnet50.a1_in1k --name resnet50 --probe imagenet
    """
    show(graph().ingest_model(**given), form)


@ingest.command("arrays")
@click.argument("source", type=PATH, metavar="FILE.npz")
@click.option("--name", required=True, metavar="MODEL", help="The model's name in the graph.")
@click.option("--dataset", required=True, metavar="DATASET", help="The data set that has its images.")
@click.option("--classes", type=PATH, help="The names of its outputs, in order.")
@task
@reports
def ingest_arrays(form: str | None, **given: Any) -> None:
    """Load a model from its activations, and its logits or linear head.

    Example: synsight ingest arrays export.npz --name jax-net --dataset mine
    """
    show(graph().ingest_arrays(**given), form)


@main.command()
@click.argument("dataset", metavar="DATASET|MODEL")
@click.option("--corrections", type=PATH, help="A CSV file with the columns object and synset.")
@click.option("--outputs", is_flag=True, help="The model's outputs, where a data set has the same name.")
@click.option("--all", "everything", is_flag=True, help="List every name, not only the doubtful ones.")
@lists
def link(form: str | None, **given: Any) -> None:
    """Link a data set's names, or a model's outputs, to synsets, list doubts and take corrections.

    Example: synsight link mine --corrections fixes.csv
    """
    show(graph().link(**given), form)


@main.command()
@click.argument("dataset")
@click.option("--words", type=PATH, metavar="FILE", help="Your own words and phrases, one on each line.")
@click.option(
    "--quick/--thorough",
    default=None,
    help="Only the small shipped model, or SigLIP too, as by default for your words or up to 300 images.",
)
@click.option("--engine", type=click.Choice(["local", "ray"]), default="local", help="Where to read images.")
@reports
def annotate(form: str | None, **given: Any) -> None:
    """Find what each image of a data set shows, and where.

    Example: synsight annotate mine --words defects.txt
    """
    found = graph().annotate(**given)
    show(found if form else found | {"concepts": found.concepts[:20]}, form)


@main.group()
def train() -> None:
    """Train a scene model, or name a network's features."""


@train.command("scenes")
@click.option("--dataset", required=True, metavar="DATASET", help="Images with classes, and any objects.")
@click.option("--name", required=True, metavar="MODEL", help="The model's name in the graph.")
@recipe
@click.option("--backbone", metavar="TIMM_NAME", help="The frozen network. Default: DINOv2-small.")
@click.option("--without", multiple=True, metavar="CONCEPT", help="Leave out a concept and its kinds.")
@click.option("--words", type=PATH, metavar="FILE", help="Concepts to add, one on each line.")
@click.option(
    "--example",
    "examples",
    multiple=True,
    callback=path_lists,
    metavar="WORD=IMAGE",
    help="An image or a folder that shows a concept; repeat for more.",
)
@click.option(
    "--propose/--no-propose",
    default=None,
    help="Let the graph add concepts. Default: where objects do not tell the classes apart.",
)
@click.option("--epochs", type=click.IntRange(1), help="Fine-tune the paper's recipe for at most this many.")
@seed
@reports
def train_scenes(form: str | None, **given: Any) -> None:
    """Train a concept bottleneck model: a classifier that reasons in named concepts.

    Example: synsight train scenes --dataset ade --name rooms
    """
    show(graph().train_scenes(**given), form)


@train.command("align")
@model_option
@recipe
@click.option(
    "--knowledge",
    metavar="CYPHER",
    help="A query, or a .cypher file, that returns the knowledge graph's edges as r. Default: all of them.",
)
@click.option(
    "--evidence",
    multiple=True,
    metavar="DATASET",
    help="A data set whose objects may name features; repeat for several. Default: all with objects.",
)
@click.option("--no-evidence", is_flag=True, help="Name no feature after an object.")
@click.option("--words/--no-words", default=True, help="Name features in everyday words. Default: yes.")
@click.option("--relation", type=click.Choice(["IsA", "HasA"]), help="The paper's recipe. Default: IsA.")
@click.option(
    "--matching",
    type=click.Choice(["total", "kg-to-cnn", "cnn-to-kg"], case_sensitive=False),
    help="The paper's recipe: how the graphs get as many edges. Default: total.",
)
@click.option("--share", type=float, help="The paper's recipe: the share of edges kept. Default: 1.")
@click.option(
    "--wordnet/--no-wordnet", default=None, help="The paper's recipe: add WordNet's edges. Default: yes."
)
@click.option(
    "--inherit",
    is_flag=True,
    default=None,
    help="The paper's recipe: all of WordNet's ancestors, not one hop.",
)
@click.option("--epochs", type=click.IntRange(1), help="The paper's recipe. Default: 2,000.")
@seed
@reports
def train_align(form: str | None, evidence: tuple[str, ...], no_evidence: bool, **given: Any) -> None:
    """Align a network with the knowledge graph, and name its features.

    Example: synsight train align --model resnet50
    """
    if evidence and no_evidence:
        raise click.UsageError("Give --evidence or --no-evidence, not both.")
    show(graph().train_align(evidence=() if no_evidence else evidence or None, **given), form)


@main.command()
@click.argument("concept", callback=not_a_file)
@click.argument("photos", nargs=-1, type=PATH)
@model_option
@click.option("--dataset", metavar="DATASET", help="Score every image in it.")
@click.option("--limit", type=click.IntRange(1), help="Show only the best so many.")
@lists
def score(form: str | None, limit: int | None, **given: Any) -> None:
    """Rank images by a concept that a network has no output for.

    Example: synsight score giraffe --model resnet50 --dataset coco --limit 10
    """
    show(graph().score(**given), form, limit)


@main.command()
@click.argument("scene", callback=not_a_file)
@click.argument("photos", nargs=-1, required=True, type=PATH)
@model_option
@reports
def teach(form: str | None, **given: Any) -> None:
    """Add a scene to a scene model, from about five images.

    Example: synsight teach sauna sauna*.jpg --model places
    """
    show(graph().teach(**given), form)


@main.command()
@click.argument("photos", nargs=-1, type=PATH)
@model_option
@click.option("--dataset", metavar="DATASET", help="Explain every image of this data set.")
@click.option(
    "--set",
    "corrections",
    multiple=True,
    callback=number_pairs,
    metavar="NAME=VALUE",
    help="Ask what if a concept or feature had this value. Stores nothing.",
)
@click.option("--out", type=PATH, help="Also draw one image's card, as PNG.")
@click.option("--cards", type=PATH, metavar="FOLDER", help="Also draw every image's card, as PNG.")
@features
@click.option("--regions/--no-regions", default=True, help="Find a network's regions. Default: yes.")
@lists
def explain(
    photos: tuple[Path, ...],
    model: str,
    dataset: str | None,
    corrections: dict[str, float],
    out: Path | None,
    cards: Path | None,
    features: bool,
    regions: bool,
    form: str | None,
) -> None:
    """Say what a model sees and why, and store that in the graph.

    Example: synsight explain my-room.jpg --model places --set bed=0
    """
    if not photos and not dataset:
        raise click.UsageError("Give images, or --dataset.")
    if cards:
        if corrections or out or not regions:
            raise click.UsageError("--cards does not go with --set, --out or --no-regions.")
        drawn = graph().cards(cards, model, photos, dataset=dataset, features=features)
        return show(drawn if form else words.tally(drawn) | {"cards": str(cards)}, form)
    if not photos and (corrections or out):
        raise click.UsageError("--set and --out need an image.")
    if not photos:
        answers = graph().explain_dataset(str(dataset), model, regions=regions)
        return show(answers if form else words.tally(answers), form)
    explanations = graph().explain(
        photos, model, corrections, dataset=dataset, out=out, features=features, regions=regions
    )
    if form:
        return show(explanations, form)
    click.echo("\n\n".join(words.describe(each, features) for each in explanations))


@main.command()
@click.argument("model")
@click.option("--dataset", metavar="DATASET", help="Default: the held-out part of the model's own.")
@click.option(
    "--split", metavar="NAME", help="train, val, test, extra or all. Default: test, else val, else all."
)
@click.option("--by", metavar="COLUMN", help="Measure each class with each value of this column.")
@click.option("--slices/--no-slices", default=True, help="Without --by, find failing slices. Default: yes.")
@click.option("--folds", type=click.IntRange(2, 100), help="Cross-validate a scene model's recipe.")
@click.option("--compare", is_flag=True, help="Train the paper's recipe beside an aligned network's own.")
@reports
def evaluate(form: str | None, **given: Any) -> None:
    """Measure a model's accuracy, and how true its reasons and names are.

    Example: synsight evaluate rooms --json
    """
    result = graph().evaluate(**given)
    show(result if form else groups.brief(result), form)


@main.command()
@click.argument("model")
@surveyed
@click.option("--concept", metavar="WORD|PHRASE|FOLDER", help="Test only this, beside controls.")
@click.option("--against", metavar="MODEL", help="Audit this model too, and show both.")
@click.option("--images", type=int, metavar="N", help="Read so many of each class. Default: 24 to 80.")
@click.option("--out", type=PATH, metavar="FILE", help="Draw the findings' images into a PNG file.")
@click.option("--fail", is_flag=True, help="Exit with status 3 if there is a shortcut.")
@click.option("--limit", type=click.IntRange(1), help="Show so many rows. Default: 30 in a table, else all.")
@lists
def audit(form: str | None, limit: int | None, fail: bool, **given: Any) -> None:
    """Find the shortcuts that a model takes: backgrounds, objects, text, borders and colour casts.

    Example: synsight audit birds --dataset mine --concept snow --fail
    """
    from .report.audits import describe_findings

    rows = graph().audit(**given)
    if form:
        show(rows, form, limit)
    else:
        click.echo(describe_findings(rows, limit or 30, [given["model"], given["against"]]))
    if fail and any(row["shortcut"] for row in rows):
        click.get_current_context().exit(3)


@main.command()
@click.argument("model")
@click.option(
    "--dataset", required=True, metavar="DATASET", help="Labelled images, to fit on and to check on."
)
@click.option("--name", required=True, metavar="MODEL", help="The repaired model's name in the graph.")
@click.option(
    "--concept",
    metavar="WORD|PHRASE|FOLDER",
    help="The context to do without. Default: what the audit finds.",
)
@click.option("--out", type=PATH, metavar="FILE.safetensors", help="Also write its weights.")
@click.option("--fit-on", metavar="SPLIT", help="train or val. Default: all that is not held out.")
@click.option("--by", metavar="COLUMN", help="Report by this column's groups. It takes no part in fitting.")
@click.option("--force", is_flag=True, help="Keep the new head even if it shows no gain.")
@reports
def repair(form: str | None, **given: Any) -> None:
    """Refit a network's head so that it no longer needs its shortcuts.

    Example: synsight repair birds --dataset mine --name birds-2 --out birds-2.safetensors
    """
    result = graph().repair(**given)
    show(result if form else groups.brief_repair(result), form)


@main.command()
@click.argument("model")
@click.option("--out", type=PATH, required=True, metavar="FILE", help="The HTML file to write.")
@surveyed
@reports
def report(form: str | None, **given: Any) -> None:
    """Write findings, slices, accuracy, cards, features and maps as one HTML file.

    Example: synsight report places --out report.html
    """
    show(graph().report(**given), form)


@main.command()
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 7476, or any if that is taken.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
def explore(port: int | None, no_open: bool) -> None:
    """Open a local web page that shows the graph, and any query's answer, as pictures.

    Example: synsight explore
    """
    from .web.server import Explorer

    explorer = Explorer(graph(), port)
    click.echo("Preparing the views. Ctrl-C stops the explorer.", err=True)
    explorer.warm_up(seconds=30)
    click.echo(explorer.address)
    if sys.stdout.isatty() and not no_open:
        click.launch(explorer.address)
    explorer.run()


@main.command()
@click.argument("text", required=False, metavar="[NAME|CYPHER]")
@click.option(
    "-p", "--param", "parameters", multiple=True, callback=pairs, metavar="KEY=VALUE", help="A parameter."
)
@click.option("--write", is_flag=True, help="Let the query change the graph.")
@lists
def query(text: str | None, parameters: dict[str, str], write: bool, form: str | None) -> None:
    """Run a named query or any Cypher. With no argument, list the named ones.

    Example: synsight query why -p image=china.jpg -p model=places
    """
    if text:
        return show(graph().query(text, parameters, write=write, parse_json=True), form)
    listed = graph().queries()
    show(listed if form == "json" else [{name: row[name] for name in listed.columns} for row in listed], form)


@main.group()
def remove() -> None:
    """Remove a data set or a model from the graph."""


@remove.command("dataset")
@click.argument("name")
@yes
def remove_dataset(name: str, yes: bool) -> None:
    """Remove a data set, with its corrections and predictions. Its images stay on disk."""
    graph().remove_dataset(name, confirm=asker(yes))
    click.echo(f"Removed the data set {name!r}.", err=True)


@remove.command("model")
@click.argument("name")
@yes
def remove_model(name: str, yes: bool) -> None:
    """Remove a model, with its files, predictions and embeddings."""
    graph().remove_model(name, confirm=asker(yes))
    click.echo(f"Removed the model {name!r}.", err=True)


@main.command()
@click.argument("paper", type=click.Choice(["daniels", "liu", "dbp15k"]))
@click.option("--data", type=PATH, required=True, help="The folder of the paper's data.")
@click.option(
    "--out", type=PATH, help="For figures, and the steps that a later run resumes. Default: in the home."
)
@click.option("--epochs", type=click.IntRange(1), help="Train the paper's recipe for at most this many.")
@seed
@reports
def reproduce(form: str | None, **given: Any) -> None:
    """Run a paper's experiments, beside its published figures and our default.

    Example: synsight reproduce dbp15k --data dbp15k/zh_en
    """
    show(graph().reproduce(**given), form)
