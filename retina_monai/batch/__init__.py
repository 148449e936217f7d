"""Folders of photographs to a folder of results: naming, resuming, threads and ranks."""
