"""Pass models on: export them, ship them with the package, and train the shipped ones again."""
