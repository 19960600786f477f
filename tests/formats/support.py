import pytest

from everspan import read
from everspan.engine.data import Dataset
from everspan.errors import InvalidData


def records(source, **options):
    """What a dataset holds once it has taken this file, by id."""
    batch = read(source.encode() if isinstance(source, str) else source, **options)
    dataset = Dataset(batch.model)
    dataset.apply(batch)
    ids = batch.ids or [f"#{number + 1}" for number in range(len(batch))]
    stored = {id: dataset.record(id) for id in ids}
    return {id: {k: v for k, v in record.items() if k != "id"} for id, record in stored.items()}


def events(source, **options):
    return {id: record["events"] for id, record in records(source, **options).items()}


def refusal(source, **options):
    with pytest.raises(InvalidData) as caught:
        records(source, **options)
    return str(caught.value)
