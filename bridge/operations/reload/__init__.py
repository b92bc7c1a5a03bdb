"""Changes the rules and routes of a running bridge."""
