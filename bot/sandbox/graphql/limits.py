"""GitHub's limits on the size of a query, which hold whatever data it would find."""

from collections.abc import Iterator, Mapping
from typing import Any

import graphql

from bot.sandbox.graphql.refusal import Refusal

LARGEST_PAGE = 100
MOST_NODES = 500_000


def check_limits(
    document: graphql.DocumentNode,
    operation: graphql.OperationDefinitionNode,
    variables: Mapping[str, Any],
) -> None:
    fragments = {
        each.name.value: each.selection_set
        for each in document.definitions
        if isinstance(each, graphql.FragmentDefinitionNode)
    }

    def fields(selections: graphql.SelectionSetNode) -> Iterator[graphql.FieldNode]:
        for each in selections.selections:
            if isinstance(each, graphql.FieldNode):
                yield each
            elif isinstance(each, graphql.InlineFragmentNode):
                yield from fields(each.selection_set)
            elif isinstance(each, graphql.FragmentSpreadNode):
                yield from fields(fragments[each.name.value])

    def nodes(field: graphql.FieldNode) -> int:
        if field.selection_set is None:
            return 0
        children = list(fields(field.selection_set))
        below = sum(map(nodes, children))
        size = _page_size(field, variables)
        if size is not None:
            return size * (1 + below)
        if any(child.name.value == "nodes" for child in children):
            raise Refusal(
                "MISSING_PAGINATION_BOUNDARIES",
                "You must provide a `first` or `last` value to properly paginate the "
                f"`{field.name.value}` connection.",
            )
        return below

    if (total := sum(map(nodes, fields(operation.selection_set)))) > MOST_NODES:
        raise Refusal(
            "MAX_NODE_LIMIT_EXCEEDED",
            f"This query requests up to {total:,} possible nodes which exceeds the maximum limit "
            f"of {MOST_NODES:,}.",
        )


def _page_size(field: graphql.FieldNode, variables: Mapping[str, Any]) -> int | None:
    sizes = {
        argument.name.value: size
        for argument in field.arguments or ()
        if argument.name.value in ("first", "last")
        and isinstance(size := graphql.value_from_ast_untyped(argument.value, dict(variables)), int)
    }
    connection = f"the `{field.name.value}` connection"
    if len(sizes) > 1:
        message = f"Passing both `first` and `last` to paginate {connection} is not supported."
        raise Refusal("INVALID_PAGINATION", message)
    for end, size in sizes.items():
        if size < 0:
            raise Refusal(
                "INVALID_PAGINATION", f"`{end}` on {connection} cannot be less than zero."
            )
        if size > LARGEST_PAGE:
            raise Refusal(
                "EXCESSIVE_PAGINATION",
                f"Requesting {size} records on {connection} exceeds the `{end}` limit of "
                f"{LARGEST_PAGE} records.",
            )
    return next(iter(sizes.values()), None)
