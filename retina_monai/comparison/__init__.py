"""What changed between two photographs of one eye."""
