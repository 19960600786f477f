"""Keeps the frequent sequential patterns of a growing database exactly current."""
