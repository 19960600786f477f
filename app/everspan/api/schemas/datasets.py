"""Datasets, their batches and their sequences."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from everspan.api.schemas.base import Input, Name, Output, Page, example
from everspan.options import Model, TimeKind

Text = str | int
Event = Text | list[Text]
Time = str | float
Probability = Annotated[float, Field(ge=0, le=1)]


class NewDataset(Input):
    model_config = example(name="shop", model="certain")

    name: Name
    model: Model = "certain"
    """Whether the data is certain, or uncertain by whole sequence or by element."""


class Dataset(Output):
    model_config = example(
        name="shop",
        model="certain",
        time_kind="date",
        version=12,
        sequences=4810,
        created_at="2026-03-01T10:00:00Z",
        updated_at="2026-03-02T09:30:00Z",
    )

    name: str
    model: Model
    time_kind: TimeKind | None
    """What the times of its events are. The first batch with events settles it."""
    version: int
    """The number of batches so far."""
    sequences: int
    created_at: datetime
    updated_at: datetime


class DatasetPage(Page[Dataset]):
    pass


class Instance(Input):
    """One of the forms that an uncertain sequence may take."""

    events: list[Event]
    probability: Probability


class Record(Input):
    """A sequence, or more of one. It has events, instances or elements, by the dataset's model."""

    model_config = example(
        id="c1", events=[["a", "d"], "b"], times=["2026-03-01T10:00:00Z", "2026-03-02T09:30:00Z"]
    )

    id: Text | None = None
    """A known id gets the events appended. Records without ids are numbered #1, #2..."""
    events: list[Event] | None = None
    """An event is a list of items, or a bare item."""
    instances: list[Instance] | None = None
    elements: list[dict[str, Probability]] | None = None
    """An element gives the probability of each item that it may be."""
    times: list[Time] | None = None
    """One for each event or element: ISO 8601 dates, or numbers."""
    replace: bool | None = None
    """Put this in place of the sequence with its id."""


def _objects(value: Any) -> Any:
    if not isinstance(value, list) or not set(map(type, value)) <= {dict}:
        raise ValueError('give a list of records such as {"id": "c1", "events": ["a", "b"]}')
    return value


def _as_given(value: Any) -> Any:
    return value


class NewBatch(Input):
    """Applied whole or not at all: first the deletions, then the records in order."""

    model_config = example(
        sequences=[{"id": "c1", "events": [["a", "d"], "b"]}, {"id": "c2", "events": ["a", "b"]}],
        delete=["c0"],
    )

    # `to_batch` checks these, as it does for the library: by column, and naming the record.
    sequences: Annotated[Any, PlainValidator(_objects, list[Record])] = Field(default_factory=list)
    delete: list[Annotated[Any, PlainValidator(_as_given, Text)]] = Field(default_factory=list)
    """The ids of sequences to remove."""
    delete_before: Annotated[Any, PlainValidator(_as_given, Time | None)] = None
    """Remove the events older than this, and the sequences that this empties."""


class Batch(Output):
    """What a batch did. A sequence counts once, however many records name it."""

    model_config = example(
        version=12,
        sequences=4810,
        created=1,
        appended=1,
        replaced=0,
        deleted=1,
        unknown=0,
        trimmed=0,
        created_at="2026-03-02T09:30:00Z",
    )

    version: int
    """The version that it made. Pass it as min_version to read results that include it."""
    sequences: int
    """In the dataset afterwards."""
    created: int
    appended: int
    replaced: int
    deleted: int
    unknown: int
    """Ids in delete that named no sequence."""
    trimmed: int
    """Sequences that lost some of their events to delete_before."""
    created_at: datetime


class BatchPage(Page[Batch]):
    pass
