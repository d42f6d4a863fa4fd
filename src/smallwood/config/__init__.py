"""The round's config: one pydantic model, light enough for the Snakefile to import."""

from smallwood.config.loading import load_config, parse_config, read_settings
from smallwood.config.round import Config
from smallwood.config.templates import parse_overrides

__all__ = ["Config", "load_config", "parse_config", "parse_overrides", "read_settings"]
