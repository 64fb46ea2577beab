"""A tool's refusal names its flags. On the board it names the dialog's controls."""

import re

_CONTROLS = (
    (r"`pcc land \S+ --accept` lands it", "Land takes it with “Land it anyway” ticked"),
    (r"with --accept", "with “Land it anyway” ticked"),
    (r"with --carry", "with “With the work that it is based on” ticked"),
    (r"with --commit MESSAGE", "with a “Commit message”"),
    (r"with --no-test", "with “Without running land.test” ticked"),
    (r"Pass --test CMD, run (`[^`]+`),", r"Run \1,"),
    (r"Give another: `[^`]+ --name NAME`", "Give another in “Under another name”"),
    (r"--command excludes --agent and --model", "A shell command takes the place of an agent"),
    (r"(?:Invalid value for )?'?--budget'?", "“Budget”"),
    (r"--name\b", "“Name”"),
    (r"--after\b", "“After”"),
    (r"--land\b", "“Test it and land it”"),
)


def in_our_words(text: str) -> str:
    """Name the controls in TEXT. A whole command in backquotes keeps its flags."""
    for flag, control in _CONTROLS:
        text = re.sub(flag + r"(?=[^`]*(?:`[^`]*`[^`]*)*$)", control, text)
    return text
