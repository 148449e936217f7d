"""Photographs as arrays: reading, writing, and the way to a network's grid and back."""
