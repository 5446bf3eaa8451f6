"""Placing finished trips on routes, scoring them, and saying why they are odd."""
