"""Finding routes among unlabelled trips."""
