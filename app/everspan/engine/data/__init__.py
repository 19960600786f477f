"""Stored sequences, what a batch does to them, and what a miner sees of them."""

from everspan.engine.data.dataset import Applied, Dataset
from everspan.engine.data.view import View, Window
from everspan.engine.data.vocabulary import Vocabulary

__all__ = ["Applied", "Dataset", "View", "Vocabulary", "Window"]
