"""The stages of a round, as functions on tables. Scripts, `estimate` and the study all call these."""
