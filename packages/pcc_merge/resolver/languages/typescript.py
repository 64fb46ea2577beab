"""TypeScript: JavaScript, and its types."""

import tree_sitter_typescript

from pcc_merge.resolver.language import (
    ARGUMENTS,
    ENTRIES,
    MEMBERS,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.languages import javascript
from pcc_merge.resolver.syntax import Node

SCOPES = {"abstract_class_declaration", "enum_declaration", "internal_module"}
TYPES = {"interface_declaration", "type_alias_declaration"}
FIELDS = {"public_field_definition", "property_signature", "enum_assignment"}


def names(node: Node) -> Names:
    if node.type in SCOPES or node.type in FIELDS:
        return node.texts("name")
    if node.type in TYPES:
        # A type and a value may share a name.
        return tuple(b"type " + name for name in node.texts("name"))
    if node.type in ("function_signature", "method_signature", "abstract_method_signature"):
        return (b"".join(node.texts("name") + node.texts("parameters")),)
    return (node.text,) if is_numbered(node) else javascript.names(node)


def is_numbered(node: Node) -> bool:
    """Say whether NODE is a member of an enum that has no value of its own."""
    in_enum = node.parent is not None and node.parent.type == "enum_body"
    return in_enum and node.type == "property_identifier"


LANGUAGE = javascript.LANGUAGE._replace(
    grammar=tree_sitter_typescript.language_typescript,
    lists={
        **javascript.LANGUAGE.lists,
        **dict.fromkeys(("interface_body", "object_type"), MEMBERS),
        **dict.fromkeys(("type_arguments", "type_parameters", "tuple_type"), ARGUMENTS),
        "enum_body": ENTRIES,
        "union_type": Listing(Order.FREE, b"|"),
    },
    names=names,
    scopes={*javascript.LANGUAGE.scopes, *SCOPES, *TYPES},
    flattened={"union_type"},
    is_numbered=is_numbered,
    beyond_grammar=rb"\bimport\(",
)
