"""Overlays, tables and the report page. Nothing here measures anything."""
