"""Judges, routes and stores an event, whichever way it came. Knows no HTTP status."""
