"""Rounds on disk: their jobs, their audit trail, their releases and their series."""
