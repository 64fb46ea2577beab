"""C++, and headers, which may be in either language."""

import re

import tree_sitter_cpp

from pcc_merge.resolver.language import (
    ARGUMENTS,
    ENTRIES,
    Names,
)
from pcc_merge.resolver.languages import c
from pcc_merge.resolver.syntax import Node


def names(node: Node) -> Names:
    match node.type:
        case "namespace_definition" | "alias_declaration" | "concept_definition":
            return node.texts("name")
        case "template_declaration":
            head = b"".join(b"".join(node.texts("parameters")).split())
            return tuple(name + head for name in node.parts[-1].names)
        case "using_declaration":
            return (node.text,)
        case "field_initializer":
            return (node.parts[0].text,)
        case "function_definition" if re.match(rb"[A-Z_]+\(", node.text):
            # A macro such as `TEST(Suite, Name)`.
            return (b"".join(b"".join(node.texts("declarator")).split()),)
    return c.names(node, overloads=True)


def is_prefix(node: Node) -> bool:
    """Say whether NODE is a case that falls through, or a macro before its block, as in Catch."""
    following = node.raw.next_sibling
    heads_block = following is not None and following.type == "compound_statement"
    return c.LANGUAGE.is_prefix(node) or (heads_block and node.text.endswith(b")"))


LANGUAGE = c.LANGUAGE._replace(
    grammar=tree_sitter_cpp.language,
    lists={
        **c.LANGUAGE.lists,
        "field_initializer_list": ENTRIES,
        "template_argument_list": ARGUMENTS,
    },
    names=names,
    scopes={*c.LANGUAGE.scopes, "namespace_definition"},
    is_prefix=is_prefix,
    jumps={*c.LANGUAGE.jumps, "throw_statement"},
    repeatable={"namespace_definition"},
    joinable={"namespace_definition"},
)
