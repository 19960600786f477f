"""Synthetic datasets, as streams of records. The same arguments give the same records."""

from everspan.generators.clickstream import shop
from everspan.generators.paper import element_level, sequence_level
from everspan.generators.warehouse import rfid

__all__ = ["element_level", "rfid", "sequence_level", "shop"]
