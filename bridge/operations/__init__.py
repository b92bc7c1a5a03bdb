"""What operators do. Each action is a module with `preview`, `start` and `step`."""
