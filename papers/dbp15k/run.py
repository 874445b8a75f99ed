"""DBP15K: GCN-Align and a structure matcher on a public benchmark, beside published figures.

The matcher serves only here: `train align` runs kernel ridge regression, or else GCN-Align.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ...core.progress import progress
from ...ml.align.ranks import hits, ranks
from ...sources.dbp15k import LanguagePair, read_dbp15k
from ..resume import Steps
from .structure import match_structure

MATCHER = "Structure matcher"
SEED_SHARE = 0.3
FULL_EPOCHS = 2000
TIMED_EPOCHS = 20
QUERIES = 500  # scored at once
PUBLISHED = {  # Hit@1 from structure alone, on zh-en
    "GCN-Align, published": 0.384,
    "Dual-AMN, iterative, published": 0.804,
    "Dual-AMN with DATTI, published": 0.835,
}
Result = TypeVar("Result")


@dataclass(frozen=True)
class Split:
    graphs: LanguagePair
    seeds: np.ndarray  # [S, 2]
    test: np.ndarray  # [T, 2]


def reproduce(data: Path, out: Path, *, seed: int = 0, epochs: int = FULL_EPOCHS) -> dict[str, Any]:
    """Align the language pair in folder `data`. `epochs` is GCN-Align's; finished steps are kept in `out`."""
    graphs = read_dbp15k(data, seed)
    split = Split(graphs, *np.split(graphs.pairs, [round(SEED_SHARE * len(graphs.pairs))]))
    steps = Steps(out, {"data": graphs.sha256, "seed": seed})
    # Sorting both sides together leaves no trace of which node goes with which.
    matcher = steps.run("Matcher", lambda: _match(split, np.sort(split.test, axis=None)))
    unlisted = steps.run("Matcher without candidates", lambda: _match(split, None))
    gcn = steps.run(f"GCN-Align, {epochs} epochs", lambda: _gcn(split, epochs, seed))
    speed = steps.run("Epoch times", lambda: _epoch_times(split))

    def row(method: str, candidates: str, result: dict[str, Any]) -> dict[str, Any]:
        return {"method": method, "pair": graphs.name, "candidates": candidates} | result

    listed = f"{len(split.test):,} test entities"
    blank = dict.fromkeys(matcher)
    return {
        "hit1": matcher["hit1"],
        "data": (
            f"DBP15K {graphs.name}, structure only, ids shuffled: {len(graphs.triples):,} triples, "
            f"{len(split.seeds):,} seed pairs and {len(split.test):,} test pairs. "
            "A shared first place counts as a miss. The structure matcher is for this benchmark only: "
            "`train align` does not run it, so its figure says nothing about a network's alignment."
        ),
        "tables": {
            "Entity alignment": [
                *(
                    row(method, "10,500 test entities", blank | {"pair": "zh_en", "hit1": hit1})
                    for method, hit1 in PUBLISHED.items()
                ),
                row(f"GCN-Align, {epochs:,} epochs", listed, gcn),
                row(MATCHER, listed, matcher),
                row(MATCHER, "every entity", unlisted),
            ],
            "Speed against stock GCNConv": [
                _versus("An epoch of GCN-Align, against a stock one", speed["fast"], speed["stock"], 1),
                _versus(
                    f"The matcher, against {FULL_EPOCHS:,} stock epochs", matcher, speed["stock"], FULL_EPOCHS
                ),
            ],
        },
        "figures": [],
    }


def _match(split: Split, candidates: np.ndarray | None) -> dict[str, Any]:
    graphs = split.graphs
    matches, times = _timed(lambda: match_structure(graphs.nodes, graphs.triples, split.seeds, candidates))
    # A candidate has no probability outside the list, so ranking over all nodes is ranking within it.
    return _hit_rates(lambda some: matches[some].toarray(), *split.test.T) | times


def _gcn(split: Split, epochs: int, seed: int) -> dict[str, Any]:
    from scipy.spatial.distance import cdist

    from ...ml.align.gcn import gcn_align

    graphs, (left, right) = split.graphs, split.test.T
    out, times = _timed(
        lambda: gcn_align(graphs.nodes, graphs.triples, split.seeds, epochs=epochs, seed=seed)
    )
    return (
        _hit_rates(lambda some: -cdist(out[some], out[right], "cityblock"), left, np.arange(len(left)))
        | times
    )


def _epoch_times(split: Split) -> dict[str, Any]:
    """From the first epochs, setup included. That favours the stock layer: ours speeds up as it learns."""
    from ...ml.align.gcn import gcn_align
    from .gcn_stock import stock_gcn_align

    def epoch(align: Callable[..., np.ndarray]) -> dict[str, float]:
        _, times = _timed(
            lambda: align(split.graphs.nodes, split.graphs.triples, split.seeds, epochs=TIMED_EPOCHS)
        )
        return {clock: seconds / TIMED_EPOCHS for clock, seconds in times.items()}

    return {"fast": epoch(gcn_align), "stock": epoch(stock_gcn_align)}


def _hit_rates(
    scores: Callable[[np.ndarray], np.ndarray], queries: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    parts = [slice(start, start + QUERIES) for start in range(0, len(queries), QUERIES)]
    found = np.concatenate([ranks(scores(queries[part]), truth[part]) for part in progress("Ranking", parts)])
    return {"hit1": hits(found), "hit10": hits(found, 10)}


def _timed(work: Callable[[], Result]) -> tuple[Result, dict[str, float]]:
    wall, processor = time.perf_counter(), time.process_time()
    result = work()
    return result, {"seconds": time.perf_counter() - wall, "cpu seconds": time.process_time() - processor}


def _versus(job: str, ours: dict[str, float], epoch: dict[str, float], epochs: int) -> dict[str, Any]:
    stock = epochs * epoch["seconds"]
    return {
        "job": job,
        "seconds": ours["seconds"],
        "stock seconds": stock,
        "times as fast": stock / ours["seconds"],
    }
