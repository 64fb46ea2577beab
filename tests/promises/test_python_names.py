"""The Python names that docs/extending.md has offered still import from where it said."""

import importlib

import pytest

OFFERED = {
    "pcc_common.caller": "Caller",
    "pcc_common.cli": "Answer verb session_option zero_option DURATION",
    "pcc_common.config": "Config",
    "pcc_common.errors": "PccError UsageError Refused",
    "pcc_common.inputs": "expand Item",
    "pcc_common.output": "Record",
    "pcc_common.settings": "Setting text switch whole duration choice texts known",
    "pcc_common.settings.claim": "ENFORCE",
    "pcc_common.settings.merge": "TEST RADAR_AUTO",
    "pcc_common.settings.merge_watch": "INTERVAL OFFLINE",
    "pcc_common.settings.review": "BOARD_URL RETENTION",
    "pcc_common.settings.sandbox": "PROVIDERS",
    "pcc_common.settings.session": "POST_CREATE RETENTION",
    "pcc_common.settings.task": "AGENTS TIMEOUT",
    "pcc_mcp.entries": "tool Result about READS ADDS DESTROYS",
    "pcc_merge.resolver.language": "Language Order Names",
    "pcc_merge.resolver.syntax": "Node",
    "pcc_sandbox.armour": "Armour",
    "pcc_sandbox.provider": "Provider Channel Wish Offer Place Metrics State Unavailable"
    " Foreseeing Capping BOOT STDOUT STDERR",
    "pcc_sandbox.retries": "Passing retried",
    "pcc_session.records": "session",
    "pcc_task.agents": "Agent Event Launch Tokens Report amount",
    "pcc_task.supervisor.registry": "Options",
    "pcc_task.supervisor.natives": "Native Setup McpServer NAMES",
}


@pytest.mark.parametrize("module", OFFERED)
def test_an_offered_name_imports(module):
    found = importlib.import_module(module)
    assert [name for name in OFFERED[module].split() if not hasattr(found, name)] == []
