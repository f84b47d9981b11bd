"""Holds REST requests and responses to GitHub's OpenAPI description."""

import re
from functools import cache
from urllib.parse import unquote

from tests.contract.openapi import Description, violations

JSON = "application/json"

# GitHub documents these once for the whole API, and on only some operations: a moved repository,
# an unchanged ETag, unreadable JSON, credentials, permissions, hidden resources, invalid fields and
# rate limits.
UNIVERSAL_STATUSES = {301, 304, 307, 400, 401, 403, 404, 422, 429}

_BASIC_ERROR = {"$ref": "#/components/schemas/basic-error"}
_VALIDATION_ERROR = {"$ref": "#/components/schemas/validation-error"}


class Operation:
    def __init__(self, description, method, template):
        self.name = f"{method} {template}"
        self._description = description
        self._spec = description.document["paths"][template][method.lower()]
        parameters = map(description.follow, self._spec.get("parameters", ()))
        self._parameters = {(each["in"], each["name"]): each for each in parameters}
        self._validators = {}
        self._path_names = re.findall(r"{(.+?)}", template)
        self.pattern = re.compile(re.sub(r"{(.+?)}", self._capture, template.replace(".", r"\.")))
        self.fixed_length = len(re.sub(r"{.+?}", "", template))

    def request_faults(self, exchange):
        values = map(unquote, self.pattern.fullmatch(exchange.path).groups())
        given = {("path", name): each for name, each in zip(self._path_names, values, strict=True)}
        given |= {("query", name): value for name, value in exchange.query.items()}
        for key, text in given.items():
            name = "{} parameter {}".format(*key)
            if key in self._parameters:
                validator = self._validator(key, self._parameters[key]["schema"])
                if not any(map(validator.is_valid, _readings(text))):
                    yield from violations(validator, text, name)
            else:
                yield f"{name} is unknown"
        for key, parameter in self._parameters.items():
            if parameter.get("required") and key not in given:
                yield "{} parameter {} is missing".format(*key)
        yield from self._body_faults(exchange.request)

    def response_faults(self, exchange):
        status, body = exchange.status, exchange.response
        documented = self._spec["responses"].get(str(status))
        if status >= 500:
            yield f"the sandbox failed with {status}"
            return
        if documented is None and status not in UNIVERSAL_STATUSES:
            yield f"status {status} is not documented"
            return
        content = self._description.follow(documented or {}).get("content", {})
        schema = content.get(JSON, {}).get("schema")
        name = f"{status} response"
        if status >= 400 or status in (301, 307):
            # Every error has the common fields, though many operations list few or none of them.
            general = _VALIDATION_ERROR if status == 422 else _BASIC_ERROR
            validator = self._validator(status, schema or general, _BASIC_ERROR)
            yield from violations(validator, body, name)
        elif body is None and content.keys() - {JSON}:
            return  # A diff, or another media type that is not recorded.
        elif schema:
            yield from violations(self._validator(status, schema), body, name)
        elif body is not None:
            yield f"{name} has a body, but none is documented"

    def _body_faults(self, body):
        documented = self._spec.get("requestBody", {})
        schema = documented.get("content", {}).get(JSON, {}).get("schema")
        if body is None:
            if documented.get("required"):
                yield "request has no body"
        elif schema:
            yield from violations(self._validator("request", schema), body, "request")
        elif body:
            yield "request has a body, but none is documented"

    def _capture(self, placeholder):
        parameter = self._parameters["path", placeholder[1]]
        return "(.*)" if parameter.get("x-multi-segment") else "([^/]+)"

    def _validator(self, key, *schemas):
        if key not in self._validators:
            self._validators[key] = self._description.validator(*schemas)
        return self._validators[key]


def _readings(text):
    """What a parameter's text can stand for."""
    number = int(text) if text.isdecimal() else text
    return text, number, {"true": True, "false": False}.get(text, text), text.split(",")


@cache
def _operations(method):
    description = Description("openapi")
    paths = description.document["paths"]
    every = [
        Operation(description, method, path) for path in paths if method.lower() in paths[path]
    ]
    # `/issues/comments` must be tried before `/issues/{issue_number}`.
    return sorted(every, key=lambda operation: -operation.fixed_length)


@cache
def find_operation(method, path):
    return next((each for each in _operations(method) if each.pattern.fullmatch(path)), None)
