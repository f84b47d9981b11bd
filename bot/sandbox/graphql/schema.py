"""Runs queries against the schema, with plain Python objects as its values.

The field `headRefName` is the attribute `head_ref_name`. A method takes the field's arguments,
and a property is worked out only if it is asked for. An object's type is its class's name, or
its `typename` if it has one.
"""

import re
from datetime import datetime
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import graphql

from bot.sandbox.errors import ApiError
from bot.sandbox.graphql.limits import check_limits
from bot.sandbox.graphql.refusal import Refusal
from bot.sandbox.model import Json
from bot.sandbox.shapes.accounts import stamp

_PARTS = ("schema.graphql", "issues.graphql")
SCHEMA = graphql.build_schema("".join((files(__package__) / part).read_text() for part in _PARTS))

_ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND"}


def run(root: object, query: str, variables: Json, operation_name: str | None) -> Json:
    """The body of the response. It has no `data` if the request was refused before it ran."""
    try:
        document, mistakes = _prepare(query)
        operation = _operation(document, operation_name)
        if mistakes:
            return {"errors": [each.formatted for each in mistakes]}
        definitions = operation.variable_definitions or ()
        values = graphql.get_variable_values(SCHEMA, definitions, variables)
        if isinstance(values, list):
            return {"errors": [each.formatted for each in values]}
        check_limits(document, operation, values.coerced)
    except graphql.GraphQLError as error:
        return {"errors": [error.formatted]}
    except Refusal as refusal:
        return {"errors": [{"type": refusal.type, "message": str(refusal)}]}
    result = graphql.execute_sync(
        SCHEMA,
        document,
        root,
        variable_values=variables,
        operation_name=operation_name,
        field_resolver=_resolve,
        type_resolver=lambda value, *_: getattr(value, "typename", type(value).__name__),
        executor_class=_Executor,
    )
    errors = [_describe(error) for error in result.errors or ()]
    return {"data": result.data, **({"errors": errors} if errors else {})}


@lru_cache(maxsize=512)
def _prepare(query: str) -> tuple[graphql.DocumentNode, list[graphql.GraphQLError]]:
    document = graphql.parse(query)
    return document, graphql.validate(SCHEMA, document)


def _operation(document: graphql.DocumentNode, name: str | None) -> graphql.OperationDefinitionNode:
    if operation := graphql.get_operation_ast(document, name):
        return operation
    raise graphql.GraphQLError(
        f'No operation named "{name}"' if name else "An operation name is required"
    )


class _Executor(graphql.Executor[None]):
    @staticmethod
    def complete_leaf_value(return_type: graphql.GraphQLLeafType, result: Any) -> Any:
        if isinstance(result, datetime):
            return stamp(result)
        # GitHub's `databaseId`s have outgrown the 32 bits that the specification gives an Int.
        if return_type is graphql.GraphQLInt:
            return result
        return return_type.coerce_output_value(result)


def _resolve(source: object, info: "graphql.GraphQLResolveInfo[None]", **arguments: Any) -> Any:
    value = getattr(source, _snake_case(info.field_name))
    if callable(value):
        return value(**{_snake_case(name): given for name, given in arguments.items()})
    return value


@cache
def _snake_case(name: str) -> str:
    return re.sub("([A-Z])", r"_\1", name).lower()


def _describe(error: graphql.GraphQLError) -> Json:
    match error.original_error:
        case Refusal(type=kind):
            return {"type": kind, **error.formatted}
        case ApiError(status=status):
            return {"type": _ERROR_TYPES.get(status, "UNPROCESSABLE"), **error.formatted}
    # Anything else is a bug in the sandbox, and must not pass for an answer from GitHub.
    raise error
