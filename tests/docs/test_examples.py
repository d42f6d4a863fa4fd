"""Each YAML example is a whole config or a part of one, of a round or of a study."""

from pathlib import Path

import pytest

from smallwood.config import Config, parse_config
from smallwood.config.plain_yaml import parse_yaml
from smallwood.stages.validate import option_faults
from smallwood.study.config import Study
from tests.docs.pages import PAGES, blocks, name_of

REST_OF_A_ROUND = {
    "targets": {"turnover": {"covariates": ["x", "wp", "size_class", "previous", "employees"]}},
    "design": {"strata": ["division", "size_class"]},
}
REST_OF_A_STUDY = {"population": {"synthetic": "retail"}, "sampling": {"n": 100}, "targets": {"turnover": {}}}
EXAMPLES = [
    pytest.param(text, id=f"{name_of(page)}-{number}")
    for page in PAGES
    for number, (language, text) in enumerate(blocks(page), start=1)
    if language == "yaml"
]


@pytest.mark.parametrize("text", EXAMPLES)
def test_the_example_is_accepted(text):
    settings = parse_yaml(text.encode())
    if settings.keys() & (Study.model_fields.keys() - Config.model_fields.keys()):
        Study.model_validate(REST_OF_A_STUDY | settings, context={"folder": Path()})
        return
    if "variables" in settings:
        settings["variables"] = {name: value or "1" for name, value in settings["variables"].items()}
    assert not list(option_faults(parse_config(REST_OF_A_ROUND | settings)))
