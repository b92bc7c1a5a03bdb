"""Catalog entries, and the calls that they still need."""
