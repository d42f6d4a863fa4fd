"""Simulation studies: repeated samples from a known population, estimated by the stages of a round."""
