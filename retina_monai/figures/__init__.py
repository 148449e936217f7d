"""The figures of RTNet's paper, drawn from any weights."""
