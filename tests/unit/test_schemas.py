import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from gate.cli.app import COMMANDS
from gate.project import read_config
from gate.project.known_guards import GUARDS, Guard
from gate.system import schemas
from gate.system.errors import BadRequest
from tests.support.project import ROOT


@pytest.mark.parametrize("path", sorted((ROOT / "schemas").iterdir()), ids=lambda path: path.name)
def test_each_schema_is_sound(path):
    Draft202012Validator.check_schema(json.loads(path.read_text()))


def test_a_line_in_the_table_of_guards_is_all_that_a_new_one_needs(monkeypatch):
    settings = b"guards: {spelling: warn}"
    with pytest.raises(BadRequest, match='unknown key "spelling" under guards'):
        read_config.parse_config(settings)

    monkeypatch.setattr(read_config, "GUARDS", (*GUARDS, Guard("spelling", "spelling")))
    assert read_config.parse_config(settings).guards == {"spelling": "warn"}


def test_the_schema_names_no_guard_that_is_gone():
    named = schemas.load("config")["properties"]["guards"]["properties"]
    assert named.keys() <= {guard.name for guard in GUARDS}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_every_json_output_a_schema(name):
    from gate.cli.app import gate

    command = gate.get_command(None, name)
    assert f"gate {name}" in command.epilog
    if any("--json" in option.opts for option in command.params):
        assert schemas.load({"done": "run", "try": "run", "verify": "run", "wait": "job"}.get(name, name))


def words_in(schema):
    if isinstance(schema, dict):
        return [
            *schema.get("properties", ()),
            *(word for value in schema.values() for word in words_in(value)),
        ]
    return [word for word in schema if isinstance(word, str)] if isinstance(schema, list) else []


@pytest.mark.parametrize(
    ("name", "definition"), [("config", None), ("feature_list", "entry"), ("feature_list", "criterion")]
)
@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_the_quick_test_never_accepts_what_jsonschema_refuses(name, definition, data):
    schema = schemas.load(name)
    words = st.sampled_from(["", " ", "\0", *words_in(schema)])
    scalars = st.none() | st.booleans() | st.integers(-1, 4) | st.just(0.5) | words
    values = st.recursive(
        scalars, lambda v: st.lists(v, max_size=2) | st.dictionaries(words, v, max_size=2), max_leaves=4
    )
    value = data.draw(st.dictionaries(words, values, min_size=1, max_size=2))
    if definition:
        schema = {"$defs": schema["$defs"], **schema["$defs"][definition]}
    assert Draft202012Validator(schema).is_valid(value) or not schemas.quick_test(name, definition)(value)
