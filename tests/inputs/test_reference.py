import json
import re
from pathlib import Path

import jsonschema
import pytest

from smallwood.cli.reference import generated_files, sections_in
from smallwood.config import Config, read_settings
from smallwood.config.estimators import METHODS
from smallwood.estimators import estimator_class


@pytest.fixture(scope="module")
def generated():
    return generated_files()


def fields_of(model):
    for name, field in model.model_fields.items():
        yield model, name, field
        for _, section in sections_in(field.annotation, name):
            yield from fields_of(section)


def test_each_key_and_option_is_in_the_reference_with_its_meaning(generated):
    fields = [field for model in [Config, *map(estimator_class, METHODS)] for field in fields_of(model)]
    assert [f"{model.__name__}.{name}" for model, name, field in fields if not field.description] == []
    entries = re.split(r"^(?:##| *-) ", generated["docs/config.md"], flags=re.MULTILINE)
    for _, name, field in fields:
        meaning = " ".join(field.description.split())
        assert any(re.match(rf"`{name}\b", entry) and meaning in entry for entry in entries), name


def test_the_schema_accepts_short_forms_and_rejects_unknown_keys(generated):
    schema = json.loads(generated["config/schema.json"])
    jsonschema.Draft202012Validator.check_schema(schema)
    accepts = jsonschema.Draft202012Validator(schema).is_valid
    settings = {
        "round": 2018,
        "survey": {"id": "id", "status": "status"},
        "targets": {"y": {"indicators": ["total", {"kind": "quantile", "p": 0.5}]}, "z": None},
        "estimators": ["final", {"name": "cut", "method": "direct", "winsorise": True}],
    }
    assert accepts(settings)
    assert accepts(read_settings(Path(__file__).parents[2] / "config/demo.yaml"))
    assert not accepts({**settings, "sede": 1})
    assert not accepts({**settings, "estimators": [{"name": "direct", "winsorize": True}]})


def test_the_committed_schema_and_reference_are_current(generated):
    root = Path(__file__).parents[2]
    outdated = [name for name, text in generated.items() if (root / name).read_text(encoding="utf-8") != text]
    assert outdated == [], "run `make reference`"
