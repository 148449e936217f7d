"""Shapes and distances in masks: regions, centre lines, landmarks and units."""
