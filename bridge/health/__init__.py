"""How the bridge stands: the status, the failures, the metrics and the doctor."""
