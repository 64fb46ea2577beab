"""XML, as project files use it: Maven, MSBuild, Android."""

import re
from xml.parsers import expat

import tree_sitter_xml

from pcc_merge.resolver.language import (
    Language,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.syntax import Node

IDENTIFIER = re.compile(
    rb"""\s(?:\w+:)?(Include|Update|Remove|[nN]ame|[iI]d|[kK]ey|Path|Project)=["'](.*?)["']"""
)


def names(node: Node) -> Names:
    if node.type == "Attribute":
        return (node.parts[0].text,)
    if node.type != "element":
        return ()
    start, tag = node.parts[0], _tag(node)
    conditions = re.findall(rb"""\sCondition=(?:".*?"|'.*?')""", start.text)
    if found := IDENTIFIER.search(start.text):
        return (b" ".join([tag, found[1], found[2], *conditions]),)
    fields = {
        _tag(part): part.text
        for content in node.of_type("content")
        for part in content.of_type("element")
    }
    if keys := [fields[key] for key in (b"artifactId", b"classifier", b"id") if key in fields]:
        return (
            (b" ".join([tag, *(re.sub(rb"<.*?>", b"", key) for key in keys)]),)
            if _is_member(node)
            else (tag,)
        )
    return () if _is_member(node) or start.of_type("Attribute") else (tag,)


def _tag(element: Node) -> bytes:
    return element.parts[0].parts[0].text


def _is_member(element: Node) -> bool:
    """Say whether ELEMENT is one of several of its kind, as `<module>` is in `<modules>`."""
    owner = element.parent and element.parent.parent
    tag = _tag(element).lower()
    is_list = (
        owner
        and owner.type == "element"
        and _tag(owner).lower().endswith((tag + b"s", tag[:-1] + b"ies", b"array", b"list"))
    )
    return bool(is_list) or tag.endswith((b"group", b"item"))


def is_well_formed(text: bytes) -> bool:
    try:
        expat.ParserCreate().Parse(text, True)
    except (expat.ExpatError, ValueError, LookupError):
        return False
    return True


LANGUAGE = Language(
    grammar=tree_sitter_xml.language_xml,
    lists={
        "content": Listing(Order.SEQUENCE),
        **dict.fromkeys(("STag", "EmptyElemTag"), Listing(Order.FREE, opens_at="Name")),
    },
    names=names,
    is_data=True,
    atoms={"AttValue", "CharData", "CDSect"},
    scopes={"element"},
    order_matters=lambda one, other: "CharData" in (one.type, other.type),
    accepts=is_well_formed,
)
