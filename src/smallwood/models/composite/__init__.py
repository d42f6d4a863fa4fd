"""The model behind `final`: robust baselines, a forest's correction and domain effects, multiplied."""
