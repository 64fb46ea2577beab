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


class Wish(NamedTuple):
    """The box that is wanted."""

    id: str
    lifetime: float
    network: bool
    allowed_hosts: list[str]
    gpu: bool = False


class Offer(NamedTuple):
    isolation: str
    network: Literal["open", "allow_list", "none"]
    hourly_rate: float = 0.0


class Place(NamedTuple):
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
        """Raises OSError once the shell takes no more."""

    def end_input(self) -> None: ...

    def read(self) -> Iterator[tuple[int, bytes]]:
        """(STDOUT or STDERR, bytes) until the shell exits, whatever it has left running."""

    def status(self) -> int | None:
        """After `read`: the exit status, or None if the box went away."""

    def close(self) -> None: ...


class Provider(Protocol):
    def offer(self, config: Config, network: bool) -> Offer:
        """What a new box would be like. Quick, and raises `Unavailable` with the reason."""

    def create(self, config: Config, wish: Wish) -> Place:
        """Make a box that ends `wish.lifetime` seconds after it starts, with no help from pcc."""

    def state(self, place: Place) -> State:
        """Raises if it cannot tell: a box that is out of reach has not ended."""

    def shell(self, place: Place) -> Channel:
        """Start `sh -c BOOT` in the box as its unprivileged user, with no time limit."""

    def metrics(self, place: Place) -> Metrics: ...

    def extend(self, place: Place, expires_at: float) -> float:
        """Returns when the box will end, which a provider's limit may make sooner."""

    def pause(self, place: Place) -> None:
        """Freeze its processes and its clock."""

    def resume(self, place: Place, expires_at: float) -> None:
        """Make a paused or stopped box run."""

    def stop(self, place: Place) -> None:
        """End its processes and keep its files. Only asked of a box that has a `kept_in`."""

    def remove(self, place: Place) -> None:
        """End its processes and delete its files, in any state."""


@runtime_checkable
class Foreseeing(Protocol):
    """A provider that can find a box by its id, so that a `create` that is cut off strands none."""

    def foresee(self, config: Config, box_id: str) -> Place:
        """Enough for `remove`, before anything is made."""


@runtime_checkable
class Capping(Protocol):
    """A provider that may grant a shorter lifetime than it is asked for, without refusing."""

    def ends_at(self, place: Place) -> float:
        """Of a box that this process has just created or resumed."""
