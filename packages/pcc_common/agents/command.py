"""Any other agent: a shell command. It may report its cost in a line of JSON."""

from collections.abc import Iterator, Mapping

from pcc_common.agents.headless import Event, Launch, Report, Tokens, amount

PACKAGE = BASE_URL = HOST = None
CREDENTIALS: Mapping[str, str] = {}
VARIABLES: Mapping[str, str] = {}


def argv(launch: Launch) -> list[str]:
    return ["sh", "-c", launch.command or ":"]


def home_files(launch: Launch) -> Mapping[str, str]:
    return {}


def prices(model: str) -> Tokens:
    return Tokens(0, 0, 0)


def read(event: Event, report: Report) -> Iterator[str]:
    # Any other JSON raises here, and so is shown as it was printed.
    report.dollars = max(report.dollars or 0, amount(event["total_cost_usd"]))
    yield f"Cost so far: ${report.dollars:.2f}"
