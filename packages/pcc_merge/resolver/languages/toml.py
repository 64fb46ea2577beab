"""TOML."""

import tomllib

import tree_sitter_toml

from pcc_merge.resolver.language import (
    ELEMENTS,
    ENTRIES,
    Language,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.syntax import Node


def names(node: Node) -> Names:
    if node.type in ("pair", "table"):
        return (node.parts[0].text.translate(None, b"\"' "),)
    return ()


def loads(text: bytes) -> bool:
    try:
        tomllib.loads(text.decode("utf-8-sig"))
    except ValueError:
        return False
    return True


LANGUAGE = Language(
    grammar=tree_sitter_toml.language,
    lists={
        "document": Listing(Order.SEQUENCE),
        "table": Listing(Order.FREE, opens_at="]"),
        "table_array_element": Listing(Order.FREE, opens_at="]]"),
        "array": ELEMENTS,
        "inline_table": ENTRIES,
    },
    names=names,
    is_data=True,
    atoms={"string", "quoted_key", "dotted_key"},
    scopes={"table", "pair"},
    joinable={"table", "pair"},
    open_ended={"table", "table_array_element"},
    accepts=loads,
)
