"""Event logs: tables with a row per id, time and item."""
