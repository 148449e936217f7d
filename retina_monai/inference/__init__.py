"""Running trained models on photographs."""
