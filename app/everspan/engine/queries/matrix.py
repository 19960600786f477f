"""Which sequences contain which patterns, as a sparse matrix."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from everspan.engine.arrays import Floats, Ints, Longs
from everspan.engine.compiler import kernel
from everspan.engine.limits import Limits
from everspan.engine.queries.corpus import Corpus
from everspan.engine.queries.matching import Trail, chance, new_trail
from everspan.engine.queries.spelling import Spelling, spell
from everspan.engine.search.crew import Threads
from everspan.engine.sequences import Sequences
from everspan.engine.table import PatternTable

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_CANDIDATES_PER_TASK = 1 << 20


class _Candidates(NamedTuple):
    """A pattern is only looked for in the sequences that have its rarest item."""

    starts: Longs
    """Item `i` is in the matrix rows `rows[starts[i] : starts[i + 1]]`."""
    rows: Ints
    sequence: Ints
    """By matrix row."""
    signature: Longs
    """By matrix row, a bit for each of its items. Many items share a bit."""


class _Columns(NamedTuple):
    sizes: Longs
    rows: Ints
    values: Floats


def incidence(corpus: Corpus, table: PatternTable, nodes: Ints, threads: Threads) -> "csr_matrix":
    """A row per sequence in `corpus.order` and a column per node, holding the probability."""
    from scipy.sparse import csc_matrix

    shape = len(corpus), len(nodes)
    if not len(corpus.data.item) or not len(nodes):
        return csc_matrix(shape).tocsr()
    candidates = _index_items(corpus)
    frequency = np.diff(candidates.starts)
    # An item that the data does not have gets the last code, which no sequence has.
    codes = corpus.encode(table.items) % np.int32(len(frequency))
    spelling = spell(table, nodes)
    spelling = spelling._replace(item=codes[spelling.item])
    firsts = spelling.event_starts[spelling.pattern_starts[:-1]]
    work = np.cumsum(np.minimum.reduceat(frequency[spelling.item], firsts))
    cuts = np.flatnonzero(np.diff(work // _CANDIDATES_PER_TASK, prepend=-1, append=-1)).tolist()
    longest = int(table.length[nodes].max())

    def fill(first: int, last: int) -> _Columns:
        room = work[last - 1] - (work[first - 1] if first else 0)
        found = _Columns(np.empty(last - first, np.int64), np.empty(room, np.int32), np.empty(room))
        trail = new_trail(longest)
        size = _fill(corpus.data, corpus.limits, candidates, spelling, first, trail, found)
        return _Columns(found.sizes, found.rows[:size].copy(), found.values[:size].copy())

    tasks = [threads.start(fill, *cut) for cut in pairwise(cuts)]
    sizes, rows, values = map(np.concatenate, zip(*(task.result() for task in tasks), strict=True))
    tasks.clear()
    return csc_matrix((values, rows, np.append(0, sizes.cumsum())), shape).tocsr()


def _index_items(corpus: Corpus) -> _Candidates:
    from scipy.sparse import csr_matrix

    data = corpus.data
    shape = len(corpus), len(corpus.view.dataset.vocabulary) + 1
    by_sequence = csr_matrix((np.ones(len(data.item), np.bool_), data.item, data.starts), shape)
    by_item = by_sequence[corpus.order].tocsc()
    by_item.sum_duplicates()
    starts, rows = by_item.indptr.astype(np.int64), by_item.indices.astype(np.int32)
    signature = np.zeros(len(corpus), np.int64)
    np.bitwise_or.at(signature, rows, (1 << np.arange(shape[1]) % 63).repeat(np.diff(starts)))
    return _Candidates(starts, rows, corpus.order, signature)


@kernel
def _fill(
    data: Sequences,
    limits: Limits,
    candidates: _Candidates,
    patterns: Spelling,
    first: int,
    trail: Trail,
    found: _Columns,
) -> int:
    starts = candidates.starts
    size = 0
    for column in range(len(found.sizes)):
        first_event, last_event = patterns.pattern_starts[first + column : first + column + 2]
        steps = patterns.event_starts[first_event : last_event + 1]
        rarest, signature = patterns.item[steps[0]], 0
        for item in patterns.item[steps[0] : steps[-1]]:
            signature |= 1 << item % 63
            if starts[item + 1] - starts[item] < starts[rarest + 1] - starts[rarest]:
                rarest = item
        size_before = size
        for row in candidates.rows[starts[rarest] : starts[rarest + 1]]:
            if candidates.signature[row] & signature == signature:
                value = chance(data, candidates.sequence[row], patterns.item, steps, limits, trail)
                found.rows[size], found.values[size] = row, value
                size += value > 0
        found.sizes[column] = size - size_before
    return size
