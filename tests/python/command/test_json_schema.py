import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).parents[3]
SCHEMA = json.loads((ROOT / "sdk" / "ops.schema.json").read_text())
KEYS = SCHEMA["items"]["properties"]
FILES = sorted(file for folder in ("opdefs", "sdk", "tests", "tools") for file in (ROOT / folder).rglob("*.yaml"))
VALID = {"op": "f", "doc": "F.", "signature": "(Tensor x) -> Tensor", "dtypes": ["float32"], "formula": "x"}
UNKNOWN = "qqqqqqqqqqqq"


@pytest.fixture
def mistakes_in(command):
    def report(op):
        Path("ops.yaml").write_text(json.dumps([op]))
        return command.refusal("gen", "--pack", "acme")

    return report


def test_it_is_a_schema_and_the_op_project_points_to_it(command):
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    command("new", "op", "acme")
    named = re.match(r"# yaml-language-server: \$schema=(.*)", Path("acme/ops.yaml").read_text())[1]
    assert json.loads(Path("acme", named).read_text()) == SCHEMA


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(ROOT)))
def test_it_accepts_our_definitions(file):
    for document in yaml.safe_load_all(file.read_bytes()):
        jsonschema.Draft7Validator(SCHEMA).validate(document)


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({UNKNOWN: 1}, KEYS),
        ({"deprecated": {UNKNOWN: 1}}, KEYS["deprecated"]["properties"]),
        ({"formula": {UNKNOWN: 1}}, KEYS["formula"]["properties"]),
        ({"dtypes": UNKNOWN}, SCHEMA["definitions"]["dtype"]["enum"]),
        ({"promote": UNKNOWN}, KEYS["promote"]["enum"]),
        ({"result": UNKNOWN}, KEYS["result"]["enum"]),
    ],
)
def test_it_names_just_what_the_generator_takes(mistakes_in, change, names):
    listed = re.search("expected one of (.*)", mistakes_in(VALID | change))[1]
    assert sorted(listed.split(", ")) == sorted(names)


@pytest.mark.parametrize(
    "change",
    [
        {"signatrue": "()"},
        {"op": "my-op"},
        {"doc": None},
        {"dtypes": None},
        {"dtypes": []},
        {"formula": None},
        {"compose": "g"},
        {"decompose": "g"},
        {"formula": None, "compose": "g"},
        {"cost": 0},
        {"bound": {"ulp": 1}},
        {"examples": [{"x": [1]}]},
    ],
    ids=str,
)
def test_it_refuses_as_the_generator_does(mistakes_in, change):
    validator = jsonschema.Draft7Validator(SCHEMA)
    op = {key: value for key, value in (VALID | change).items() if value is not None}
    assert validator.is_valid([VALID])
    assert not validator.is_valid([op])
    assert "ops.yaml:1:" in mistakes_in(op)
