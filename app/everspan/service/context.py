"""What the use cases of one process share."""

from typing import TYPE_CHECKING

from everspan.service.cache import Cache
from everspan.service.replica import Replica
from everspan.settings import Settings
from everspan.store.database import connect
from everspan.store.notices import Listener

if TYPE_CHECKING:
    from everspan.service.results import OpenState, OpenView


class Service:
    """Connects only when it is first used."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = connect(settings.database_url)
        self.consistent = self.engine.execution_options(isolation_level="REPEATABLE READ")
        """For reads whose statements must all see the database at one moment."""
        self.listener = Listener(settings.database_url)
        self.replicas: Cache[int, Replica] = Cache(settings.cache_bytes)
        """By dataset."""
        self.states: Cache[tuple[int, int], OpenState] = Cache(settings.cache_bytes)
        """By miner and revision."""
        self.views: Cache[int, OpenView] = Cache(settings.cache_bytes)
        """By miner."""
