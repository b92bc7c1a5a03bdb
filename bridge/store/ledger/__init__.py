"""The ledger: every link that the bridge has drawn."""
