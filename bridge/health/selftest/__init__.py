"""Tries the bridge's assumptions about Google's APIs in the user's own project."""
