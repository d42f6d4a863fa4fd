"""The way in: reading, typing, checking and linking the input tables."""

from smallwood.inputs.reading import read_frame_inputs, read_inputs
from smallwood.inputs.tables import Inputs, Validated

__all__ = ["Inputs", "Validated", "read_frame_inputs", "read_inputs"]
