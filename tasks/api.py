"""The class Synsight: each job as one method. A job's module is imported when it first runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from ..core.record import Table
from ..errors import SynsightError
from ..results.annotations import Annotation
from ..results.audits import Finding
from ..results.evaluations import BottleneckEvaluation, Evaluation, ReportWritten, Reproduction
from ..results.explanations import Activations, Answer, Explanation, Score
from ..results.loading import ConceptNetLoaded, DatasetLoaded, ModelLoaded, NameLink, Status, WordNetLoaded
from ..results.repairs import Repair
from ..results.training import Alignment, BottleneckTrained, SceneTaught
from ..results.views import View
from .arguments import (
    Classes,
    Confirm,
    Images,
    Place,
    class_names,
    dataset_options,
    image_files,
    path,
    several,
)
from .running import JobRunner, Progress, data_frame, job
from .wording import for_python

if TYPE_CHECKING:
    import py2neo
    from PIL import Image
    from torch import nn
    from torch_geometric.data import Data

    from ..extract.network import Preprocessing, Size, Task

Rows = TypeVar("Rows")
Recipe = Literal["default", "paper"]


class Synsight(JobRunner, Generic[Rows]):
    """`Synsight()` is the command line's graph; `Synsight(home)` or `Synsight(uri=...)` is another.

    `progress` is told how far each step has come, in place of progress bars. `tables` turns each `Table` of
    typed rows into what a method returns, and `messages` rewords errors and warnings.
    """

    def __init__(
        self,
        home: Place | None = None,
        *,
        uri: str | None = None,
        username: str | None = None,
        password: str | None = None,
        progress: Callable[[Progress], object] | None = None,
        tables: Callable[[Table[Any]], Rows] = data_frame,
        messages: Callable[[str], str] = for_python,
    ) -> None:
        super().__init__(home, uri, username, password, progress, messages)
        self._tables = tables

    def _table(self, rows: Iterable[Any], columns: Iterable[str]) -> Rows:
        return self._tables(Table(rows, columns, self._warnings()))

    # Loading

    @job
    def ingest_wordnet(self, folder: Place | None = None, *, force: bool = False) -> WordNetLoaded:
        """Load WordNet's nouns: from `folder`, else from NLTK's data, else from a download."""
        from .ingest_knowledge import ingest_wordnet

        return ingest_wordnet(self, path(folder), force=force)

    @job
    def ingest_conceptnet(
        self,
        file: Place,
        *,
        relations: str | Sequence[str] = (),
        language: str = "en",
        min_weight: float = 0,
        force: bool = False,
    ) -> ConceptNetLoaded:
        """Load ConceptNet's dump, and link its terms to synsets."""
        from .ingest_knowledge import ingest_conceptnet

        wanted = relations.replace(",", " ").split() if isinstance(relations, str) else relations
        return ingest_conceptnet(
            self, path(file), relations=wanted, language=language, min_weight=min_weight, force=force
        )

    @job
    def ingest_images(
        self,
        source: Place,
        name: str,
        *,
        labels: Place | Sequence[Place] | None = None,
        image_column: str | None = None,
        class_column: str | None = None,
        objects_column: str | None = None,
        split_column: str | None = None,
        classes: Classes | None = None,
        splits: Place | None = None,
        resplit: bool = False,
        seed: int = 0,
        force: bool = False,
        overwrite: bool | Confirm = False,
    ) -> DatasetLoaded:
        """Load class folders, a flat folder, a labels table, or a folder with its published label files."""
        from .ingest import ingest_images

        return ingest_images(
            self,
            path(source),
            name,
            labels=[path(each) for each in several(labels)],
            image_column=image_column,
            class_column=class_column,
            objects_column=objects_column,
            split_column=split_column,
            classes=classes if isinstance(classes, Mapping) else class_names(classes),
            **dataset_options(splits, resplit, seed, force, overwrite),
        )

    @job
    def ingest_ade20k(
        self,
        folder: Place,
        name: str,
        *,
        splits: Place | None = None,
        resplit: bool = False,
        seed: int = 0,
        force: bool = False,
        overwrite: bool | Confirm = False,
    ) -> DatasetLoaded:
        """Load any release of ADE20K."""
        from .ingest import ingest_ade20k

        options = dataset_options(splits, resplit, seed, force, overwrite)
        return ingest_ade20k(self, path(folder), name, **options)

    @job
    def ingest_coco(
        self,
        file: Place,
        images: Place,
        name: str,
        *,
        splits: Place | None = None,
        resplit: bool = False,
        seed: int = 0,
        force: bool = False,
        overwrite: bool | Confirm = False,
    ) -> DatasetLoaded:
        """Load a COCO or LVIS instances file and the folder of its images."""
        from .ingest import ingest_coco

        options = dataset_options(splits, resplit, seed, force, overwrite)
        return ingest_coco(self, path(file), path(images), name, **options)

    @job
    def ingest_model(
        self,
        source: "Place | nn.Module",
        name: str,
        *,
        layers: str | Sequence[str] = (),
        probe: str | None = None,
        classes: Classes | None = None,
        architecture: str | None = None,
        preprocessing: "Preprocessing | None" = None,
        size: "Size | None" = None,
        resize: "Size | None" = None,
        mean: float | Sequence[float] | None = None,
        std: float | Sequence[float] | None = None,
        task: "Task | None" = None,
        output: str | int | None = None,
        activation: str | None = None,
        weights: str | None = None,
        ignore: str | Sequence[str] = (),
        edges: Literal["correlation", "gradient"] = "correlation",
        engine: Literal["local", "ray"] = "local",
    ) -> ModelLoaded:
        """Load a classifier from a name, a checkpoint, a Hugging Face folder, an ONNX file or a module."""
        from .features.ingest import ingest_model

        return ingest_model(
            self,
            path(source),
            name,
            layers=layers,
            probe=probe,
            classes=class_names(classes),
            architecture=architecture,
            preprocessing=preprocessing,
            size=size,
            resize=resize,
            mean=mean,
            std=std,
            task=task,
            output=output,
            activation=activation,
            weights=weights,
            ignore=ignore,
            edges=edges,
            engine=engine,
        )

    @job
    def ingest_arrays(
        self,
        source: Place | Mapping[str, Any],
        name: str,
        *,
        dataset: str,
        classes: Classes | None = None,
        task: "Task | None" = None,
    ) -> ModelLoaded:
        """Load a model from its `activations` for a data set's `images`, with `logits` or a `weight`."""
        from .features.ingest_arrays import ingest_arrays

        return ingest_arrays(self, path(source), name, dataset, class_names(classes), task)

    @job
    def link(
        self,
        dataset: str,
        corrections: Place | None = None,
        *,
        everything: bool = False,
        outputs: bool = False,
    ) -> Rows:
        """Link a data set's names or a model's outputs to synsets, take corrections, and list the doubts."""
        from .link import link

        rows = link(self, dataset, path(corrections), everything=everything, outputs=outputs)
        return self._table(rows, NameLink.columns())

    @job
    def annotate(
        self,
        dataset: str,
        words: Place | Iterable[str] | None = None,
        *,
        quick: bool | None = None,
        engine: Literal["local", "ray"] = "local",
    ) -> Annotation:
        """Find what each image shows, and where. `words` are your own phrases, or a file with one a line."""
        from .annotate import annotate

        return annotate(self, dataset, path(words), quick=quick, engine=engine)

    @job
    def fetch(
        self, source: str, *, confirm: Confirm, folder: Place | None = None, url: str | None = None
    ) -> Path:
        """Download a public data set. `confirm` is asked once its size and licence have been shown."""
        from .fetch import fetch

        return fetch(source, confirm=confirm, folder=Path(folder) if folder else None, url=url)

    @job
    def remove_dataset(self, name: str, *, confirm: Confirm | None = None) -> None:
        """Delete a data set and its predictions from the graph. Image files stay on disk."""
        from .remove import remove_dataset

        remove_dataset(self, name, confirm)

    @job
    def remove_model(self, name: str, *, confirm: Confirm | None = None) -> None:
        """Delete a model, with its files, predictions and embeddings."""
        from .remove import remove_model

        remove_model(self, name, confirm)

    # Training

    @job
    def train_scenes(
        self,
        dataset: str,
        name: str,
        *,
        recipe: Recipe = "default",
        backbone: str | None = None,
        without: str | Sequence[str] = (),
        words: Place | Iterable[str] | None = None,
        examples: Mapping[str, Images] | None = None,
        propose: bool | None = None,
        epochs: int | None = None,
        seed: int = 0,
    ) -> BottleneckTrained:
        """Train a concept bottleneck model: a classifier that reasons in named concepts."""
        from .scenes.train import train_scenes

        return train_scenes(
            self,
            dataset,
            name,
            recipe=recipe,
            backbone=backbone,
            without=several(without),
            words=path(words),
            examples={word: image_files(self.home, own) for word, own in (examples or {}).items()},
            propose=propose,
            epochs=epochs,
            seed=seed,
        )

    @job
    def teach(self, scene: str, photos: Images, model: str) -> SceneTaught:
        """Add a class to a concept bottleneck model, from about five images."""
        from .scenes.teach import teach

        return teach(self, scene, image_files(self.home, photos), model)

    @job
    def train_align(
        self,
        model: str,
        *,
        recipe: "Recipe | nn.Module" = "default",
        knowledge: Place | None = None,
        evidence: str | Sequence[str] | None = None,
        words: bool = True,
        seed: int = 0,
        relation: Literal["IsA", "HasA"] | None = None,
        matching: Literal["total", "kg-to-cnn", "cnn-to-kg"] | None = None,
        share: float | None = None,
        wordnet: bool | None = None,
        inherit: bool | None = None,
        epochs: int | None = None,
    ) -> Alignment:
        """Name a network's features. The keywords from `relation` on are for the paper's recipe."""
        from .features.align import train_align

        return train_align(
            self,
            model,
            recipe=recipe,
            knowledge=knowledge,
            evidence=None if evidence is None else several(evidence),
            words=words,
            seed=seed,
            relation=relation,
            matching=matching,
            share=share,
            wordnet=wordnet,
            inherit=inherit,
            epochs=epochs,
        )

    # Explaining

    @job
    def demo(
        self, photos: Images = (), *, features: bool = False, show: Callable[[Explanation], object] = id
    ) -> Rows:
        """Explain images with both ready models. `show` is given each explanation as it comes.

        `features` says that `show` shows those, and adds a message on how far their names can be trusted.
        """
        from .demo import demo

        explanations = []
        for explanation in demo(self, image_files(self.home, photos), features):
            show(explanation)
            explanations.append(explanation)
        return self._table(explanations, Explanation.columns())

    @job
    def explain(
        self,
        photos: Images,
        model: str,
        corrections: Mapping[str, float] | None = None,
        *,
        dataset: str | None = None,
        out: Place | None = None,
        features: bool = False,
        regions: bool = True,
    ) -> Rows:
        """An `Explanation` of each image, which is stored too. `out` is a PNG file for one image's card.

        `corrections` set concepts or features, as in {"bed": 0}, to ask what if. Then nothing is stored.
        With `features` the card shows those. Without `regions` none are computed, which is quicker.
        """
        from .explain import explain

        files = image_files(self.home, photos)
        if out:
            _check_one(files)
        explanations = explain(self, files, model, corrections, dataset=dataset, regions=regions)
        if out:
            from .card import draw_card

            draw_card(self, explanations[0], out, dataset=dataset, features=features)
        return self._table(explanations, Explanation.columns())

    @job
    def explain_dataset(self, dataset: str, model: str, *, regions: bool = True) -> Rows:
        """Store a prediction for every image, with regions for annotated ones. An `Answer` for each."""
        from .explain import explain_dataset

        return self._table(explain_dataset(self, dataset, model, regions=regions), Answer.columns())

    @job
    def card(
        self, photo: Images, model: str, out: Place | None = None, *, features: bool = False
    ) -> "Image.Image":
        """Explain one image, and draw its card. A notebook shows it inline; `out` saves it as PNG."""
        from .card import draw_card
        from .explain import explain

        _check_one(files := image_files(self.home, photo))
        return draw_card(self, explain(self, files, model)[0], out, features=features)

    @job
    def cards(
        self,
        folder: Place,
        model: str,
        photos: Images = (),
        *,
        dataset: str | None = None,
        features: bool = False,
    ) -> Rows:
        """Explain some images or a whole data set, and write each one's card into a folder."""
        from .card import draw_cards

        files = image_files(self.home, photos)
        rows = draw_cards(self, Path(path(folder)), model, files, dataset=dataset, features=features)
        return self._table(rows, Explanation.columns())

    @job
    def activations(self, model: str, photos: Images = (), *, dataset: str | None = None) -> Activations:
        """A model's features and logits for some images or a data set, as arrays. Stores nothing."""
        from .activations import activations

        return activations(self, model, image_files(self.home, photos), dataset)

    @job
    def score(self, concept: str, model: str, *, dataset: str | None = None, photos: Images = ()) -> Rows:
        """Rank a data set or some images by a concept that the network has no output for."""
        from .features.score import score

        rows = score(self, concept, model, dataset, image_files(self.home, photos))
        return self._table(rows, Score.columns())

    # Measuring

    @job
    def evaluate(
        self,
        model: str,
        dataset: str | None = None,
        *,
        split: str | None = None,
        by: str | None = None,
        slices: bool = True,
        folds: int | None = None,
        compare: bool = False,
    ) -> Evaluation | BottleneckEvaluation:
        """A model's accuracy, and how true its reasons and names are."""
        from .evaluate import evaluate

        return evaluate(self, model, dataset, split=split, by=by, slices=slices, folds=folds, compare=compare)

    @job
    def audit(
        self,
        model: str,
        dataset: str | None = None,
        *,
        concept: Place | None = None,
        against: str | None = None,
        images: int | None = None,
        out: Place | None = None,
    ) -> Rows:
        """A `Finding` for each context that comes with a class, the model's shortcuts first."""
        from .audit import audit

        found = audit(self, model, dataset, concept=concept, against=against, images=images, out=out)
        return self._table(found, Finding.columns())

    @job
    def repair(
        self,
        model: str,
        dataset: str,
        name: str,
        *,
        concept: str | Path | None = None,
        out: Place | None = None,
        fit_on: str | None = None,
        by: str | None = None,
        force: bool = False,
    ) -> Repair:
        """Refit a network's head so that it no longer needs its shortcuts, and check the result."""
        from .repair import repair

        return repair(self, model, dataset, name, concept=concept, out=out, fit_on=fit_on, by=by, force=force)

    @job
    def report(self, model: str, out: Place, dataset: str | None = None) -> ReportWritten:
        """Write findings, slices, accuracy, cards, features and maps as one HTML file."""
        from .report import report

        return report(self, model, out, dataset)

    @job
    def reproduce(
        self,
        paper: Literal["daniels", "liu", "dbp15k"],
        data: Place,
        *,
        out: Place | None = None,
        epochs: int | None = None,
        seed: int = 0,
    ) -> Reproduction:
        """Run a paper's experiments, beside its published figures."""
        from ..papers import reproduce

        return reproduce(self, paper, path(data), path(out), seed=seed, epochs=epochs)

    # Querying

    @job
    def queries(self) -> Rows:
        """The named queries."""
        from .query import library

        return self._table(library(), ["name", "usage", "purpose"])

    @job
    def query(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        /,
        *,
        write: bool = False,
        parse_json: bool = False,
        **more: Any,
    ) -> Rows:
        """A named query or any Cypher. Parameters are keywords, or a mapping for a name such as `class`.

        With `parse_json`, Cypher's parameters are text, which is read as JSON where it is that.
        """
        from .query import table

        columns, rows = table(self, text, {**(parameters or {}), **more}, write=write, typed=not parse_json)
        return self._table(rows, columns)

    @job
    def subgraph(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        weight: str = "weight",
        embedding: str | None = None,
    ) -> "Data":
        """The edges that a query returns as `r`, for PyG. The node property `embedding` becomes `x`."""
        from ..graph.subgraph import pyg_data

        return pyg_data(self.store, text, parameters or {}, weight, embedding)

    @job
    def py2neo_subgraph(self, text: str, parameters: Mapping[str, Any] | None = None) -> "py2neo.Subgraph":
        """The edges that a query returns as `r`, with their nodes, as a copy that is bound to no server."""
        from ..graph.subgraph import py2neo_subgraph

        return py2neo_subgraph(self.store, text, parameters or {})

    # Showing

    @job
    def view(self, name: str, arguments: Mapping[str, str] | None = None) -> View:
        """The content of one of the explorer's pages. `arguments` are those in its address."""
        from .views import view

        return view(self, name, arguments or {})

    @job
    def picture(self, key: str, size: int = 320, mark: str = "") -> "Image.Image":
        """The graph's image with this key, at most `size` pixels a side.

        `mark` points something out: a point such as "0.3,0.5", a finding's mask, or a concept's id.
        """
        from .views.pictures import find_image, picture

        return picture(self, find_image(self, key), size, mark)

    # The server

    @job
    def status(self) -> Status:
        """Where the server is and what it holds. Starts nothing."""
        from .database import status

        return status(self)

    @job
    def start(self) -> Status:
        """Start the home's own server. Any job that needs it does this too."""
        from .database import start

        return start(self)

    @job
    def stop(self) -> bool:
        """Stop the home's own server. False if it was not running."""
        from .database import stop

        return stop(self)

    @job
    def backup(self, file: Place) -> None:
        """Write the graph and the model files to one file."""
        from .database import backup

        backup(self, path(file))

    @job
    def restore(self, file: Place, *, overwrite: bool = False) -> None:
        """Load a backup into this home."""
        from .database import restore

        restore(self, path(file), overwrite=overwrite)


def _check_one(files: Sequence[Path]) -> None:
    if len(files) != 1 or files[0].is_dir():
        what = f"{files[0]} is a folder" if len(files) == 1 else f"That is {len(files)} images"
        raise SynsightError(f"{what}; a card shows one image, and --cards draws many.")
