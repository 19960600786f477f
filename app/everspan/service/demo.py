"""Loading the demo into a service."""

from contextlib import suppress

from everspan.demo import DEMOS
from everspan.errors import AlreadyExists
from everspan.formats.records import to_batch
from everspan.service import batches, datasets, miners
from everspan.service.context import Service


def load_demo(service: Service) -> tuple[str, str]:
    """Name a dataset and a miner to try first. A dataset that has had a batch is left alone."""
    for demo in DEMOS:
        with suppress(AlreadyExists):
            datasets.create(service, demo.name, demo.model)
        dataset = datasets.get(service, demo.name)
        if dataset.version or dataset.model != demo.model:
            continue
        batch = to_batch(demo.records(), model=demo.model)
        # The batch goes last, so that the next start finishes a load that was interrupted.
        for name, options in demo.miners.items():
            with suppress(AlreadyExists):
                miners.create(service, dataset, name, options)
        batches.append(service, dataset, batch)
    return DEMOS[0].name, next(iter(DEMOS[0].miners))
