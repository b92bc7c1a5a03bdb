"""Withdraws links that were delivered."""
