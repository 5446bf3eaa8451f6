"""Tracks before any model: frames, bad fixes, angles, trips and progress."""
