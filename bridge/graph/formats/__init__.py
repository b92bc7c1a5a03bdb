"""Reads and writes lineage as files."""
