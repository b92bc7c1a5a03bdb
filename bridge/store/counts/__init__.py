"""Counts that are cheap to read, however many events are stored."""
