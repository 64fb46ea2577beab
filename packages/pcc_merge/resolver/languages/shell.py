"""The POSIX shell and Bash."""

import tree_sitter_bash

from pcc_merge.resolver.language import (
    STATEMENTS,
    Branch,
    Language,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.syntax import Node


def names(node: Node) -> Names:
    match node.type:
        case "function_definition":
            return tuple(name + b"()" for name in node.texts("name"))
        case "case_item":
            return node.texts("value")
    return ()


LANGUAGE = Language(
    grammar=tree_sitter_bash.language,
    lists={
        **dict.fromkeys(("program", "compound_statement", "do_group", "else_clause"), STATEMENTS),
        **dict.fromkeys(("if_statement", "elif_clause"), Listing(Order.STEPS, opens_at="then")),
        "case_item": Listing(Order.STEPS, opens_at=")"),
        "case_statement": Listing(Order.FREE, opens_at="in"),
        "array": Listing(Order.SEQUENCE),
    },
    names=names,
    atoms={"string", "raw_string", "ansi_c_string", "heredoc_body", "concatenation", "expansion"},
    scopes={"function_definition"},
    assignments={"variable_assignment": "name"},
    branches={"case_item": Branch.GLOB},
    function_scoped=True,
)
