"""Ours beside the baselines, in one run. See docs/speed.md."""
