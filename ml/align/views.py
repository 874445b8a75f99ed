"""Message passing along paths of relations, such as a concept's ancestors or its neighbours' kinds.

Each path gives one view of a concept: how much it hears from every node, or from every word of the
definitions. As in SIGN (Frasca et al. 2020) the messages have no parameters, so they are passed once and not
at each step of training. They stay sparse, since a concept hears from few of the graph's nodes.
"""

from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag
from torch_geometric.data import Data
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import coalesce, degree, scatter

from .graph import LEMMA, matrices, sparse_tensor
from .knowledge import Matrix

FAINT = 0.03  # a second neighbour that weighs less is dropped, which keeps views sparse
COMMON = 1500  # definitions; a word that is in more, such as "with", has no telling company
DEEPEST = 30  # hops to the top of the hierarchy; bounded, as a user can draw a cycle


class Hop(MessagePassing):
    """One more hop of a path. `heard` [concepts, nodes] is sparse: what each concept hears from each node.

    Working outwards from the concepts touches only the edges near them, where a layer would touch all.
    """

    def forward(self, heard: Tensor, adj_t: Tensor) -> Tensor:
        return self.propagate(adj_t, heard=heard)

    def message_and_aggregate(self, adj_t: Tensor, heard: Tensor) -> Tensor:  # pyright: ignore[reportIncompatibleMethodOverride]
        return torch.sparse.mm(heard, adj_t).coalesce()


hop = Hop()


class Paths:
    """The relations of one graph, and the paths over them."""

    def __init__(self, graph: Data) -> None:
        self.knowledge = found = matrices(graph)
        self.definitions = graph["x"]
        self.parents, self.children = sparse_tensor(found.is_a), sparse_tensor(Matrix(found.is_a.T))
        self.parts = sparse_tensor(Matrix(found.has_part + found.has_part.T))
        self.words, self.senses = sparse_tensor(found.words), _averaging(Matrix(found.words.T))
        self.means, self.related = sparse_tensor(found.means), sparse_tensor(found.related)
        self.some_related = _averaging(found.related)

    @cached_property
    def relations(self) -> dict[str, Tensor]:
        """Each relation either way, with a loop on its ends so that two concepts that it joins are alike."""
        either = {name: Matrix(abs(edges) + abs(edges.T)) for name, edges in self.knowledge.relations.items()}
        pick = self.knowledge.pick
        ends = {name: pick(edges.sum(1).nonzero()[0]) for name, edges in either.items()}
        return {name: sparse_tensor(Matrix(either[name] + ends[name].T @ ends[name])) for name in either}

    def views(self, concepts: Tensor, wanted: Collection[str] | None = None) -> Iterator[tuple[str, Tensor]]:
        """The name of each view, or of each that is `wanted`, and its sparse [concepts, nodes or words]."""
        own = sparse_tensor(self.knowledge.pick(concepts.numpy()))
        own = _add(own, hop(own, self.means))
        terms, near = hop(own, self.words), self._near(own)
        second = hop(near, self.some_related)
        two_hops = _add(near, _with_values(second, second.values() * (second.values() > FAINT)))
        text = hop(own, self.definitions)
        paths = {
            "ancestors": lambda: _spread(own, self.parents, 1, DEEPEST).sign(),
            "parts": lambda: _spread(_add(own, hop(own, self.parts)), self.parents, 0.7, 5),
            "senses": lambda: _spread(_add(own, hop(terms, self.senses)), self.parents, 0.7, 6),
            "kinds of neighbours": lambda: self._kinds(near),
            "two hops": lambda: two_hops,
            "kinds of two hops": lambda: self._kinds(two_hops),
            "parents' neighbours": lambda: self._kinds(self._near(_spread(own, self.parents, 0.4, 2))),
            "children's neighbours": lambda: self._kinds(self._near(_spread(own, self.children, 0.5, 2))),
            "definition": lambda: text,
            "like definitions": lambda: hop(text.sign(), _company(self.definitions)),
            "mentions": lambda: hop(
                _with_values(text, (text.values() == LEMMA).float()), _company(self.definitions)
            ),
            "parents' definitions": lambda: hop(_spread(own, self.parents, 0.4, 3), self.definitions),
            "children's definitions": lambda: hop(_spread(own, self.children, 0.3, 2), self.definitions),
        }
        yield from ((name, path()) for name, path in paths.items() if wanted is None or name in wanted)
        named = _add(own, terms).sign()
        for name in self.knowledge.relations:
            if wanted is None or name in wanted:
                yield name, hop(named, self.relations[name])

    def _near(self, synsets: Tensor) -> Tensor:
        terms = hop(synsets, self.words)
        return _add(terms, hop(terms, self.related))

    def _kinds(self, terms: Tensor) -> Tensor:
        """Terms seldom match exactly; what they are kinds of does."""
        return _spread(hop(terms, self.means), self.parents, 0.6, 3)


class View:
    """One view of the anchors, which any concept's is compared with by cosine."""

    def __init__(self, name: str, heard: Tensor) -> None:
        anchors, width = heard.shape
        shared = degree(heard.indices()[1], width)
        # Weigh by inverse document frequency, except for ancestors: the broad ones predict appearance well.
        self._rarity = (
            torch.ones(width) if name == "ancestors" else ((anchors + 1) / shared.clamp(min=1)).log()
        )
        self._column = torch.where(shared > 0, (shared > 0).cumsum(0) - 1, -1)  # among those that anchors use
        self.anchors = self.compared(heard)  # [anchors, used]

    def compared(self, heard: Tensor) -> Tensor:
        """Unit rows, cut to the columns that anchors use: the others add nothing to a cosine."""
        (rows, columns), count = heard.indices(), len(heard)
        values = heard.values().sqrt() * self._rarity[columns]
        values = values / scatter(values**2, rows, dim_size=count).sqrt().clamp(min=1e-9)[rows]
        used = self._column[columns]
        index, kept = torch.stack([rows, used]), used >= 0
        return _sparse(index[:, kept], values[kept], (count, int(self._column.max()) + 1))

    def kernel(self, rows: Tensor | None = None) -> Tensor:
        """The cosines between the anchors, or between those of `rows`."""
        anchors = self.anchors if rows is None else self.anchors.index_select(0, rows).coalesce()
        return torch.sparse.mm(anchors, anchors.t()).to_dense()

    def gather(self, heard: Tensor, values: Tensor) -> Tensor:
        """[concepts, D]: the sum of the anchors' `values`, each times its cosine with the concept."""
        return _product(self.compared(heard), _product(self._transposed, values))

    @cached_property
    def _transposed(self) -> Tensor:
        return self.anchors.t().coalesce()


@lru_cache(maxsize=1)
def _company(definitions: Tensor) -> Tensor:
    """[words, words]: of the definitions with one word, the share that have another."""
    words = definitions.indices()[1]
    uses = degree(words, definitions.shape[1])
    has = _with_values(definitions, (uses[words] < COMMON).float())
    both = hop(has.t().coalesce(), has)
    shares = both.values() / uses[both.indices()[0]]
    return _with_values(both, shares * (shares > FAINT))


def _product(matrix: Tensor, dense: Tensor) -> Tensor:
    """`matrix @ dense` for a coalesced sparse matrix, which on a CPU is faster than torch.sparse's own."""
    rows, columns = matrix.indices()
    starts = torch.searchsorted(rows, torch.arange(len(matrix)))
    return embedding_bag(columns, dense.contiguous(), starts, mode="sum", per_sample_weights=matrix.values())


def _spread(start: Tensor, edges: Tensor, decay: float, hops: int) -> Tensor:
    """`start`, and what it reaches along `edges`, fading by `decay` at each hop. The loudest path counts."""
    fronts = [start]
    while len(fronts) <= hops and len((front := hop(fronts[-1], edges)).values()):
        fronts.append(_with_values(front, front.values() * decay))
    index, values = torch.cat([f.indices() for f in fronts], 1), torch.cat([f.values() for f in fronts])
    return _sparse(*coalesce(index, values, max(start.shape), reduce="max"), start.shape)


def _averaging(edges: Matrix) -> Tensor:
    return sparse_tensor(Matrix(edges.multiply(1 / edges.sum(1).clip(1)[:, None])))


def _add(first: Tensor, second: Tensor) -> Tensor:
    return (first + second).coalesce()


def _with_values(pattern: Tensor, values: Tensor) -> Tensor:
    kept = values > 0
    return _sparse(pattern.indices()[:, kept], values[kept], pattern.shape)


def _sparse(index: Tensor, values: Tensor, shape: tuple[int, ...]) -> Tensor:
    return torch.sparse_coo_tensor(index, values, shape, is_coalesced=True, check_invariants=False)
