"""The config as a JSON schema, for editors and other tools."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from smallwood.config.estimators import METHODS, EstimatorEntry
from smallwood.config.round import Config
from smallwood.estimators import estimator_class


def config_schema() -> dict[str, Any]:
    """Pydantic's schema, widened by the short forms that the model accepts and by each method's options."""
    models: list[type[BaseModel]] = [Config, *map(estimator_class, METHODS)]
    references, schema = models_json_schema([(model, "validation") for model in models])
    definitions = schema["$defs"]

    def definition(model: Any) -> dict[str, Any]:
        return definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]

    def with_options(method: str) -> dict[str, Any]:
        options = definition(estimator_class(method))
        own = definitions[EstimatorEntry.__name__]["properties"]
        properties = {**options.get("properties", {}), **own, "method": {**own["method"], "const": method}}
        named = [{"required": ["method"]}, {"required": ["name"], "properties": {"name": {"const": method}}}]
        return {"type": "object", "properties": properties, "additionalProperties": False, "anyOf": named}

    root = definitions.pop(Config.__name__)
    definitions[EstimatorEntry.__name__] = {"anyOf": [{"enum": list(METHODS)}, *map(with_options, METHODS)]}
    short_forms = {
        "Indicator": {"enum": definitions["Indicator"]["properties"]["kind"]["enum"]},
        "Status": {"type": "string"},
        "Target": {"type": "null"},
    }
    for name, short in short_forms.items():
        definitions[name] = {"anyOf": [short, definitions[name]]}
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}
    return _numbers_pass_for_text(whole)


def _numbers_pass_for_text(schema: Any) -> Any:
    """An editor reads the round `2018` as a number."""
    if isinstance(schema, list):
        return [_numbers_pass_for_text(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: ["string", "number"] if (key, value) == ("type", "string") else _numbers_pass_for_text(value)
        for key, value in schema.items()
    }
