"""What a provider must do. Steps, logs, timeouts and variables are built on `shell`, once."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from pcc_common.config import Config
from pcc_common.errors import PccError

STDOUT, STDERR = 1, 2

# sh reads its input a byte at a time, so all that follows the first line is left for the command.
# The script travels there, and not in argv, because it may hold secrets.
BOOT = "nl='\n'; IFS= read -r script && eval \"$script\""

State = Literal["running", "paused", "stopped", "gone"]
"""A stopped box has files and no processes; one that is gone has neither."""


class Unavailable(PccError):
    """The provider cannot make a box here and now. Nothing was left behind."""

    code = "unavailable"


class BoxRequest(NamedTuple):
    """The box that is wanted."""

    id: str
    lifetime: float
    network: bool
    allowed_hosts: list[str]
    gpu: bool = False


class Capabilities(NamedTuple):
    isolation: str
    network: Literal["open", "allow_list", "none"]
    hourly_rate: float = 0.0


class BoxLocation(NamedTuple):
    """Where a box is. It is stored, so that any process can find the box: no secrets in it."""

    handle: dict[str, str]
    workdir: str
    home: str
    kept_in: str | None = None
    """Where its files will be after its lifetime, if they outlast it."""


class Metrics(NamedTuple):
    cpu_percent: float | None = None
    memory_bytes: int | None = None
    disk_bytes: int | None = None


class Channel(Protocol):
    """The streams of one shell. One thread writes while another reads."""

    def write(self, data: bytes) -> None:
        """Write to the shell's stdin. Raises OSError once the shell takes no more."""

    def end_input(self) -> None: ...

    def read(self) -> Iterator[tuple[int, bytes]]:
        """Yield (STDOUT or STDERR, bytes) until the shell exits, whatever it has left running."""

    def status(self) -> int | None:
        """Return the exit status, after `read`, or None if the box went away."""

    def close(self) -> None: ...


class Provider(Protocol):
    def offer(self, config: Config, network: bool) -> Capabilities:
        """Say quickly what a new box would be like, or raise `Unavailable` with the reason."""

    def create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        """Make a box that ends `wish.lifetime` seconds after it starts, with no help from pcc."""

    def state(self, place: BoxLocation) -> State:
        """Return the box's state.

        Raises if it cannot tell: a box that is out of reach has not ended.
        """

    def shell(self, place: BoxLocation) -> Channel:
        """Start `sh -c BOOT` in the box as its unprivileged user, with no time limit."""

    def metrics(self, place: BoxLocation) -> Metrics: ...

    def extend(self, place: BoxLocation, expires_at: float) -> float:
        """Move the box's end, and return when it will be.

        A provider's limit may make that sooner.
        """

    def pause(self, place: BoxLocation) -> None:
        """Freeze its processes and its clock."""

    def resume(self, place: BoxLocation, expires_at: float) -> None:
        """Make a paused or stopped box run."""

    def stop(self, place: BoxLocation) -> None:
        """End its processes and keep its files. Only asked of a box that has a `kept_in`."""

    def remove(self, place: BoxLocation) -> None:
        """End its processes and delete its files, in any state."""


@runtime_checkable
class LocatableById(Protocol):
    """A provider that can find a box by its id, so that a `create` that is cut off strands none."""

    def foresee(self, config: Config, box_id: str) -> BoxLocation:
        """Return enough of a box's location for `remove`, before anything is made."""


@runtime_checkable
class LimitsLifetime(Protocol):
    """A provider that may grant a shorter lifetime than it is asked for, without refusing."""

    def ends_at(self, place: BoxLocation) -> float:
        """Return when the box expires. Valid only just after `create` or `resume`."""


# Former names, kept for providers that were written against them.
Wish, Offer, Place = BoxRequest, Capabilities, BoxLocation
Foreseeing, Capping = LocatableById, LimitsLifetime
