"""JSON, with or without comments."""

import json

import tree_sitter_json

from pcc_merge.resolver.language import ELEMENTS, ENTRIES, Language, Names
from pcc_merge.resolver.syntax import Node


def names(node: Node) -> Names:
    return tuple(key[1:-1] for key in node.texts("key"))


def loads(text: bytes) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


LANGUAGE = Language(
    grammar=tree_sitter_json.language,
    lists={"object": ENTRIES, "array": ELEMENTS},
    names=names,
    is_data=True,
    atoms={"string"},
    scopes={"pair"},
    joinable={"pair"},
    accepts=loads,
)
