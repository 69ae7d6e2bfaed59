"""Infers where a file's table is, its columns' kinds, and how its values are written."""
