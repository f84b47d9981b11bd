"""Turns the schemas in one of GitHub's OpenAPI descriptions into strict validators."""

from functools import reduce
from operator import getitem

from jsonschema_rs import Draft202012Validator

from tests.contract.published import published

_USER_AND_ENTERPRISE = ["Simple User", "Enterprise"]
_BRANCHES = ("allOf", "anyOf", "oneOf")


class Description:
    """The base document, which is API version 2022-11-28; later versions are patches on it."""

    def __init__(self, package):
        self.document = published(f"{package}/generated/api.github.com.json")

    def follow(self, node):
        while "$ref" in node:
            node = reduce(getitem, node["$ref"].split("/")[1:], self.document)
        return node

    def validator(self, schema, *also_known):
        """Enforce `schema`, and refuse fields that neither it nor `also_known` names."""
        strict = {"allOf": [self._translate(schema), self._known_fields([schema, *also_known])]}
        # Masking the values makes one mistake read the same wherever it is made.
        return Draft202012Validator(strict, validate_formats=True, mask="the value")

    def _translate(self, schema):
        """Plain JSON Schema that says what GitHub means."""
        schema = dict(self.follow(schema))
        # GitHub's own values break the other formats: `git@host:path` is given as a `uri`.
        if schema.get("format") != "date-time":
            schema.pop("format", None)
        if "properties" in schema:
            schema["properties"] = {k: self._translate(v) for k, v in schema["properties"].items()}
        for keyword in ("items", "additionalProperties"):
            if isinstance(schema.get(keyword), dict):
                schema[keyword] = self._translate(schema[keyword])
        for keyword in _BRANCHES:
            if keyword in schema:
                schema[keyword] = [self._translate(branch) for branch in schema[keyword]]
        # An installation's account is a user or an enterprise, though described as both at once.
        if [branch.get("title") for branch in schema.get("allOf", ())] == _USER_AND_ENTERPRISE:
            schema["anyOf"] = schema.pop("allOf")
        # The alternatives of a `oneOf` often overlap, so that valid values match several.
        if "oneOf" in schema:
            schema.setdefault("allOf", []).append({"anyOf": schema.pop("oneOf")})
        # Null is allowed even where an `enum` beside it leaves it out.
        if schema.get("nullable") or "null" in schema.get("type", ()):
            return {"if": {"type": "null"}, "else": schema}
        return schema

    def _known_fields(self, schemas):
        """A schema that allows just the fields that some branch of `schemas` names.

        Closing each object where it stands would not do: GitHub spreads one object's fields over
        the branches of an `allOf`. An object that names no fields, or invites more, stays open.
        """
        branches = [branch for schema in schemas for branch in self._flatten(schema)]
        fields = {}
        for branch in branches:
            for name, field in branch.get("properties", {}).items():
                fields.setdefault(name, []).append(field)
        if fields:  # A label's `archived_at` is required, yet not among its properties.
            for name in (name for branch in branches for name in branch.get("required", ())):
                fields.setdefault(name, [])
        known = {}
        if fields:
            known["properties"] = {name: self._known_fields(each) for name, each in fields.items()}
            known["additionalProperties"] = any(
                branch.get("additionalProperties", False) is not False for branch in branches
            )
        if items := [branch["items"] for branch in branches if "items" in branch]:
            known["items"] = self._known_fields(items)
        return known

    def _flatten(self, schema):
        schema = self.follow(schema)
        yield schema
        for keyword in _BRANCHES:
            for branch in schema.get(keyword, ()):
                yield from self._flatten(branch)


def violations(validator, value, name):
    """Say where `value`, called `name`, departs from its schema."""
    if not validator.is_valid(value):
        for error in _causes(validator.iter_errors(value)):
            steps = ("[]" if isinstance(step, int) else f".{step}" for step in error.instance_path)
            yield f"{name}{''.join(steps)}: {error.message}"


def _causes(errors):
    """Replace each failed `anyOf` with the errors of the alternative that came closest."""
    for error in errors:
        if error.kind.name == "anyOf":
            alternatives = [list(_causes(branch)) for branch in error.kind.context]
            yield from min(alternatives, key=lambda causes: _distance(error, causes))
        else:
            yield error


def _distance(error, causes):
    wrong_type = any(
        cause.kind.name == "type" and cause.instance_path == error.instance_path for cause in causes
    )
    return wrong_type, len(causes)
