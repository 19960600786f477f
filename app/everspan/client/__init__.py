"""A typed client of the HTTP API. Its answers are the API's own schemas."""

from everspan.client.client import Client
from everspan.client.pages import Pages
from everspan.client.reads import NotReady

__all__ = ["Client", "NotReady", "Pages"]
