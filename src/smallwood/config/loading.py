"""From a YAML file or a dict to a checked config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from smallwood.config.consistency import inconsistencies
from smallwood.config.messages import explain
from smallwood.config.plain_yaml import describe, parse_yaml
from smallwood.config.round import Config
from smallwood.config.templates import filled, overridden, unfilled
from smallwood.errors import InputError


def read_settings(path: str | Path) -> dict[str, Any]:
    """The keys and values of a YAML file, unchecked."""
    try:
        written = parse_yaml(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot read the config: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {describe(error)}") from None
    if not isinstance(written, dict):
        raise InputError(f"{path}: holds no keys with values. `smallwood init` writes a round's config.")
    return written


def load_config(path: str | Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a config file. In the result, variables are substituted and all paths are absolute."""
    settings = filled(overridden(read_settings(path), overrides or {}))
    _stop_on(list(unfilled(settings)), path)
    config, problems = _checked(settings, {"folder": Path(path).absolute().parent})
    if config and not problems:
        problems = [
            f"{key}.path: this key is required." for key, file in config.all_files().items() if not file.path
        ]
    _stop_on(problems, path)
    assert config
    return config


def load_series_settings(path: str | Path, overrides: Mapping[str, Any]) -> Config:
    """A config file's `output` and `series`, which hold for all its periods. The other keys are not read."""
    settings = filled(overridden(read_settings(path), overrides))
    kept: dict[str, Any] = {
        key: settings[key] for key in ("output", "series", "variables") if key in settings
    }
    _stop_on(list(unfilled(kept)), path)
    config, problems = _checked({**kept, "targets": {"any": {}}}, {"folder": Path(path).absolute().parent})
    _stop_on(problems, path)
    assert config
    return config


def parse_config(settings: Mapping[str, Any]) -> Config:
    """Check a config given as a dict. Paths are optional and stay as they are."""
    if not isinstance(settings, Mapping):
        raise InputError(f"The config must be a dict, not a {type(settings).__name__}.")
    config, problems = _checked(filled(settings), None)
    _stop_on(problems, "config")
    assert config
    return config


def _stop_on(problems: list[str], source: str | Path) -> None:
    if problems:
        raise InputError("\n".join(f"{source}: {problem}" for problem in problems))


def _checked(settings: dict[str, Any], context: dict[str, Path] | None) -> tuple[Config | None, list[str]]:
    try:
        config = Config.model_validate(settings, context=context)
    except ValidationError as error:
        return None, explain(error, Config) + _inconsistencies_of_the_rest(settings, error)
    return config, inconsistencies(config)


def _inconsistencies_of_the_rest(settings: dict[str, Any], error: ValidationError) -> list[str]:
    """Cross-check the sections that are sound, so that one run lists all the problems."""
    faulty = {str(fault["loc"][0]) for fault in error.errors() if fault["loc"]}
    sound = {key: value for key, value in settings.items() if key not in faulty}
    if "targets" in faulty and isinstance(settings.get("targets"), Mapping):
        sound["targets"] = {name: {} for name in settings["targets"]}
    if faulty - {"registers", "estimators", "bootstrap", "report", "publish"}:
        # Their keys and codes are compared with sections that are now left out.
        sound = {key: value for key, value in sound.items() if key not in ("survey", "registers")}
        sound.pop("frame", None)
    try:
        return inconsistencies(Config.model_validate(sound))
    except ValidationError:
        return []
