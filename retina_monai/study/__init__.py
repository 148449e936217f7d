"""The papers' ablations and figures, made with the ordinary training and scoring."""
