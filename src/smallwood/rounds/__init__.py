"""Rounds on disk: their jobs, their audit trail, their releases and their series."""

from smallwood.rounds.launch import SNAKEFILE

__all__ = ["SNAKEFILE"]
