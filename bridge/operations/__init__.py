"""What operators do. Each long action is a module with a `Position` and three functions.

`preview` says what a request would apply to, and changes nothing. `start` records the operation with its first
position. `step`, which upkeep calls until the operation ends, does a little and commits that with the next position.
A position's stored form is data: an operation that an older release started goes on under this one.
"""
