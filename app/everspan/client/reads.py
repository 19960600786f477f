"""The calls that read a miner's result."""

import json
import math
import os
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

import httpx

from everspan.api.schemas import answers
from everspan.api.schemas.jobs import Waiting
from everspan.api.schemas.miners import Miner
from everspan.client.connection import Connection, Schema, encode_json, miner_path
from everspan.client.pages import Page, Pages
from everspan.engine.queries.notation import PatternLike, parse_pattern
from everspan.errors import EverspanError
from everspan.formats.options import ExportFormat

Patterns = Pages[answers.PatternPage, answers.MinedPattern]

_LONGEST_POLL = 25.0
"""Proxies commonly cut a request that has been silent for 30 seconds."""


class NotReady(EverspanError, TimeoutError):
    """The wait ran out. The miner goes on, so the call can be repeated."""

    code = "not-ready"

    def __init__(self, message: str, waiting: Waiting | None = None) -> None:
        super().__init__(message)
        self.waiting = waiting


class Reads:
    """Each call takes the query parameters of its route as keywords, and these:

    `min_version`: by default the dataset's present version, so that a result includes every batch
    sent before the call. A miner that does not refresh after each batch gives its newest result.
    `wait`: the seconds to wait for that version before raising `NotReady`. 30 by default.
    `limit`: the most items, on all pages together. By default there is no limit.
    """

    _connection: Connection

    def miner(self, dataset: str, miner: str) -> Miner:
        """A miner's options and status."""
        return self._connection.call(Miner, "GET", miner_path(dataset, miner))

    def patterns(self, dataset: str, miner: str, **query: Any) -> Patterns:
        """The frequent patterns. The filters are those of `Result.filter`."""
        return self._pages(answers.PatternPage, dataset, miner, "patterns", **query)

    def boundary(self, dataset: str, miner: str, **query: Any) -> Patterns:
        """The patterns that are nearly frequent."""
        return self._pages(answers.PatternPage, dataset, miner, "boundary", **query)

    def watch(self, dataset: str, miner: str, **query: Any) -> Iterator[Patterns]:
        """The patterns now, and again whenever there is a newer result. It never ends."""
        query = {"wait": math.inf} | query
        while True:
            patterns = self.patterns(dataset, miner, **query)
            yield patterns
            query["min_version"] = patterns.version + 1

    def rules(
        self, dataset: str, miner: str, **query: Any
    ) -> Pages[answers.RulePage, answers.Rule]:
        """The patterns, each split into a prefix and what follows it."""
        return self._pages(answers.RulePage, dataset, miner, "rules", **query)

    def changes(
        self, dataset: str, miner: str, **query: Any
    ) -> Pages[answers.ChangePage, answers.PatternChange]:
        """The patterns that appeared, vanished, rose or fell `since` a version."""
        return self._pages(answers.ChangePage, dataset, miner, "changes", **query)

    def next_items(
        self, dataset: str, miner: str, history: PatternLike, times: Any = None, **query: Any
    ) -> Pages[answers.NextItemPage, answers.NextItem]:
        """The likeliest items after these events. A miner with limits in time needs `times`."""
        query["times"] = None if times is None else encode_json(times).decode()
        query["history"] = _as_json(history)
        return self._pages(answers.NextItemPage, dataset, miner, "next", **query)

    def children(
        self, dataset: str, miner: str, pattern: PatternLike = (), **query: Any
    ) -> Pages[answers.ChildPage, answers.Child]:
        """The frequent patterns that are this one and one more item."""
        query["pattern"] = _as_json(pattern)
        return self._pages(answers.ChildPage, dataset, miner, "children", **query)

    def evidence(
        self, dataset: str, miner: str, pattern: PatternLike, **query: Any
    ) -> Pages[answers.Evidence, answers.Match]:
        """The sequences that contain any pattern. `.first` has its support and its steps."""
        query["pattern"] = _as_json(pattern)
        return self._pages(answers.Evidence, dataset, miner, "evidence", **query)

    def distribution(
        self, dataset: str, miner: str, pattern: PatternLike, **query: Any
    ) -> answers.Distribution:
        """The probability of each support that any pattern may have."""
        query["pattern"] = _as_json(pattern)
        return self._read(answers.Distribution, dataset, miner, "distribution", **query)

    def history(
        self, dataset: str, miner: str, pattern: PatternLike, **query: Any
    ) -> answers.History:
        """A pattern's support at each retained version."""
        query["pattern"] = _as_json(pattern)
        return self._read(answers.History, dataset, miner, "history", **query)

    def export(
        self,
        dataset: str,
        miner: str,
        target: str | os.PathLike[str] | BinaryIO,
        format: ExportFormat | None = None,
        **query: Any,
    ) -> int:
        """Stream the patterns to a file, and return their version.

        A path is written whole or not at all, by default in the format that its name ends with.
        """
        from everspan.formats.exports import format_of, save

        if isinstance(target, str | os.PathLike):
            format = format or format_of(target)
        response = self._when_fresh(dataset, miner, "export", format=format, **query)
        if isinstance(target, str | os.PathLike):
            save(self._connection.pieces(response), target)
        else:
            target.writelines(self._connection.pieces(response))
        return int(response.headers["Everspan-Version"])

    def _pages(
        self,
        schema: type[Page],
        dataset: str,
        miner: str,
        route: str,
        limit: int | None = None,
        **query: Any,
    ) -> Pages[Page, Any]:
        def fetch(cursor: str | None, size: int) -> Page:
            # A cursor holds on to the version of the first page.
            position = {"cursor": cursor, "min_version": 0} if cursor else {}
            return self._read(schema, dataset, miner, route, limit=size, **query | position)

        return Pages(fetch, limit)

    def _read(
        self, schema: type[Schema], dataset: str, miner: str, route: str, **query: Any
    ) -> Schema:
        response = self._when_fresh(dataset, miner, route, **query)
        return self._connection.parse(schema, response)

    def _when_fresh(
        self,
        dataset: str,
        miner: str,
        route: str,
        min_version: int | None = None,
        wait: float = 30,
        **query: Any,
    ) -> httpx.Response:
        deadline = time.monotonic() + wait
        if min_version is None and (status := self.miner(dataset, miner)).refresh == "batch":
            min_version = status.dataset_version
        while True:
            left = max(deadline - time.monotonic(), 0)
            poll = min(left, _LONGEST_POLL, self._connection.timeout / 2)
            response = self._connection.send(
                "GET",
                f"{miner_path(dataset, miner)}/{route}",
                query=query | {"min_version": min_version, "wait": poll},
                stream=route == "export",
            )
            if response.status_code != httpx.codes.ACCEPTED:
                return response
            waiting = self._connection.parse(Waiting, response)
            if time.monotonic() >= deadline:
                reason = _reason(waiting, min_version)
                raise NotReady(f"{miner!r} is not ready after {wait:g} s: {reason}", waiting)


def _reason(waiting: Waiting, min_version: int | None) -> str:
    if min_version and min_version > waiting.dataset_version:
        return f"the dataset is only at version {waiting.dataset_version}"
    return f"its job is {waiting.job.status}" if waiting.job else "it needs a refresh"


def _as_json(pattern: PatternLike) -> str:
    return json.dumps(parse_pattern(pattern))
