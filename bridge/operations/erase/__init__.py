"""Deletes all that is held of a dataset or a job."""
