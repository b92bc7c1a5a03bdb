"""Sends each event to other OpenLineage backends too."""
