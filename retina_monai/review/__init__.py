"""What people decide about the findings, kept apart from what the networks found."""
