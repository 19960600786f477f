"""Telling the API's processes that there is news of a miner, through LISTEN and NOTIFY."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg
from sqlalchemy import Connection, func, select

from everspan.store.database import CONNECTION_OPTIONS

_CHANNEL = "everspan_miners"
_RECONNECT_SECONDS = 1


def announce(connection: Connection, miner_id: int) -> None:
    """Send a notice when the transaction commits."""
    connection.execute(select(func.pg_notify(_CHANNEL, str(miner_id))))


class Listener:
    """Wakes those who watch a miner. Notices are lost during an outage, so they must also poll."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._watchers: dict[str, set[asyncio.Event]] = defaultdict(set)

    async def listen(self) -> None:
        """Run until cancelled."""
        while True:
            with suppress(psycopg.OperationalError):
                async with await psycopg.AsyncConnection.connect(
                    self._url, autocommit=True, **CONNECTION_OPTIONS
                ) as connection:
                    await connection.execute(f"LISTEN {_CHANNEL}")
                    async for notice in connection.notifies():
                        for news in self._watchers.get(notice.payload, ()):
                            news.set()
            await asyncio.sleep(_RECONNECT_SECONDS)

    @contextmanager
    def watch(self, miner_id: int) -> Iterator[asyncio.Event]:
        key, news = str(miner_id), asyncio.Event()
        self._watchers[key].add(news)
        try:
            yield news
        finally:
            self._watchers[key].remove(news)
            if not self._watchers[key]:
                del self._watchers[key]
