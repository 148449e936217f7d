"""The papers' ablations, made with the ordinary training and scoring."""
