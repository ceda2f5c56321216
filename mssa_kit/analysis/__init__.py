"""Facts about a function that do not change it."""
