"""Scores of a model against labelled photographs: ``retina-monai evaluate``."""
