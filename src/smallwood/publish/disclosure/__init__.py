"""Disclosure control: which totals are unsafe, what else must be hidden, and the proof that it suffices."""
