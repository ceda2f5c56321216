"""Passes that change a function."""
