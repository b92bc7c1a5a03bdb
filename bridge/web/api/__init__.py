"""The routes that operators and programs call."""
