"""Holds GraphQL queries, and the sandbox's own schema, to GitHub's schema."""

from functools import cache

import graphql

from tests.contract.published import published

# What GitHub's schema may have that a subset of it lacks.
_ADDITIONS = {
    "TYPE_ADDED",
    "FIELD_ADDED",
    "OPTIONAL_ARG_ADDED",
    "OPTIONAL_INPUT_FIELD_ADDED",
    "VALUE_ADDED_TO_ENUM",
    "TYPE_ADDED_TO_UNION",
    "IMPLEMENTED_INTERFACE_ADDED",
    "DESCRIPTION_CHANGED",
}


@cache
def github_schema():
    return graphql.build_client_schema(published("graphql-schema/schema.json"), assume_valid=True)


def subset_faults(schema):
    """Say where `schema` is anything but GitHub's with parts left out."""
    for change in graphql.find_schema_changes(schema, github_schema()):
        # The only directives are graphql-core's built-in ones.
        if change.type.name not in _ADDITIONS and "DIRECTIVE" not in change.type.name:
            yield f"going from it to GitHub's: {change.description}"


def query_faults(request):
    if not isinstance(request, dict) or not isinstance(request.get("query"), str):
        return ["request has no query"]
    operation, errors = _validate(request["query"], request.get("operationName"))
    if not errors:
        definitions, given = operation.variable_definitions or (), request.get("variables") or {}
        coerced = graphql.get_variable_values(github_schema(), definitions, given)
        errors = coerced if isinstance(coerced, list) else []
    return [error.message for error in errors]


@cache
def _validate(query, operation_name):
    try:
        document = graphql.parse(query)
    except graphql.GraphQLError as error:
        return None, [error]
    operation = graphql.get_operation_ast(document, operation_name)
    if operation is None:
        return None, [graphql.GraphQLError("request does not say which operation to run")]
    return operation, graphql.validate(github_schema(), document)
