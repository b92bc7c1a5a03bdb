"""The writes that a run needs, and its memory of them. Pure functions: no I/O, no clock."""
