"""Loading the MCP SDK, for which an agent waits at each launch."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quickly() -> Iterator[None]:
    """Speed up a block of imports, by putting off pydantic's building of models."""
    gc.disable()  # Collecting meanwhile would find nothing.
    import pydantic

    # The SDK declares some 550 models, and a server uses a few dozen: build each when it is used.
    pydantic.BaseModel.model_config["defer_build"] = True
    yield
    gc.freeze()
    gc.enable()
