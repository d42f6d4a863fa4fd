"""Bootstrap populations, and the errors and intervals that follow from replicates."""
