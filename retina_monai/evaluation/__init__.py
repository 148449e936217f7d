"""Scores of a model against labelled photographs: ``python -m retina_monai.evaluation``."""
