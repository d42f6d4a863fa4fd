"""Rounds on disk: whole or absent, versioned, and in open formats only."""

FORMAT = 2
"""The version of the stored format, which each artefact, record and status file carries."""
