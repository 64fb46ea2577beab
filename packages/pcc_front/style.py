"""Colour, for a terminal that wants it."""

import click

from pcc_common import output


def paint(text: str, colour: str | None) -> str:
    """Return TEXT in COLOUR: one of click's, or `dim` or `bold`."""
    if not (text and colour and output.has_colour()):
        return text
    if colour in ("dim", "bold"):
        return click.style(text, **{colour: True})
    return click.style(text, fg=colour)
