"""Processes: the server, the supervisor, signals and logs."""
