"""What all sections of the config share."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A section of the config. A docstring under a field is its entry in the config reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )
