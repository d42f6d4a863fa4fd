"""The round's config: one pydantic model, light enough for the Snakefile to import."""

from smallwood.config.round import Config, parse_config

__all__ = ["Config", "parse_config"]
