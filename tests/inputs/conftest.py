import io
import sys

import pytest


@pytest.fixture
def stdin(monkeypatch):
    """Call it with the bytes, or the raw stream, that stdin is to hold."""

    def give(source):
        raw = io.BytesIO(source) if isinstance(source, bytes) else source
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(raw)))

    return give
