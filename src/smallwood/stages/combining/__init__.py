"""The steps of the combine stage."""
