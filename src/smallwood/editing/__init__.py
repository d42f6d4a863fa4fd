"""Editing: queries on implausible values that matter, and the treatments that answer them."""
