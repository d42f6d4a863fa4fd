"""A first config, guessed from the input files."""
