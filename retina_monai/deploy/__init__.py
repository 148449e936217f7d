"""The MONAI components that a bundle's ``inference.json`` and ``evaluate.json`` name.

Users' bundles hold these paths, so a name here cannot change without a migration.
"""
