"""The commands that start and follow operations."""
