"""The `lineage` commands."""
