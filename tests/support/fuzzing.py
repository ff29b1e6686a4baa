"""Calls that Schemathesis draws from the OpenAPI spec, and the same calls with a value that databases choke on."""

import copy
import json
import re
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.core import NotSet

NUMBERS = [2**31, 10**18 - 1, 2**63, -(2**63) - 1]
TEXTS = ["a\0b", "a\ud800b", str(2**63)]
CURSORS = [str(2**31), "9" * 18, "9" * 18 + ".x", "1.\ud800", "٣"]
DATES = ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "1970-01-01T00:00:00+14:00"]


@dataclass(frozen=True)
class Call:
    path: dict
    query: dict
    body: object

    def url(self, template):
        path = {key: quote(str(value), safe="", errors="surrogatepass") for key, value in self.path.items()}
        return f"{template.format_map(path)}?{urlencode(self.query, doseq=True, errors='surrogatepass')}"

    @property
    def content(self):
        return self.body if isinstance(self.body, bytes | None) else json.dumps(self.body, default=repr)


def operations(spec):
    return [result.ok() for result in schemathesis.openapi.from_dict(spec).get_all_operations()]


def drawn(operation, count, number):
    """`count` calls that fit the spec, and as many that break it. The same for the same `number`."""
    described = operation.definition.raw
    # Where any text will do, no call is wrong, and Schemathesis would search long for one.
    strict = "requestBody" in described or re.search('"(integer|number|enum)"', json.dumps(described.get("parameters")))
    return [
        call
        for mode in ["positive", "negative"][: 2 if strict else 1]
        for call in _draw(operation, mode, count, number)
    ]


def _draw(operation, mode, count, number):
    calls = []

    @seed(number)
    @settings(
        max_examples=count, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=HealthCheck
    )
    @given(operation.as_strategy(GenerationMode(mode), headers={"Authorization": "given later"}))
    def draw(case):
        body = None if isinstance(case.body, NotSet) else case.body
        calls.append(Call(dict(case.path_parameters or {}), dict(case.query or {}), body))

    try:
        draw()
    except Unsatisfiable:
        assert mode == "negative"
    return calls


def spoiled(call, parameters, tried):
    """`call` with a suspect value in each parameter and each field of its body that is not yet in `tried`."""
    for parameter in parameters:
        place, name = parameter["in"], parameter["name"]
        if place in ("path", "query") and (place, name) not in tried:
            tried.add((place, name))
            for value in _suspects(name, json.dumps(parameter["schema"])):
                yield replace(call, **{place: getattr(call, place) | {name: value}})
    for keys, old in _leaves(call.body, ()):
        # Keys that were drawn at random name no field, so one of them stands for all.
        fields = tuple(key if re.fullmatch("[a-z_]+|0", str(key)) else "*" for key in keys[:3])
        if (place := (fields, type(old))) not in tried and type(old) in (str, int):
            tried.add(place)
            for value in TEXTS[:2] if isinstance(old, str) else NUMBERS:
                yield replace(call, body=_with(call.body, keys, value))


def _suspects(name, schema):
    if "enum" in schema or "boolean" in schema:
        return []
    if '"integer"' in schema or '"number"' in schema:
        return NUMBERS[2:3] if name in ("limit", "wait") else NUMBERS
    if name == "agent":
        return TEXTS[1:2]
    return CURSORS if name in ("cursor", "after") else DATES if "date-time" in schema else TEXTS


def _leaves(value, keys):
    if isinstance(value, dict | list):
        for key, item in list(value.items()) if isinstance(value, dict) else enumerate(value[:1]):
            yield from _leaves(item, (*keys, key))
    elif keys:
        yield keys, value


def _with(body, keys, value):
    inner = body = copy.deepcopy(body)
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = value
    return body
