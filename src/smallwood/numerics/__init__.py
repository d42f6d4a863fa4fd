"""Arithmetic on arrays that the methods share. Nothing here knows about surveys."""
