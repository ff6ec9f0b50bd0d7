"""The code blocks of a page under docs/."""

import re
import shlex

from dbt_driver import ROOT


def read_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def split_commands(block):
    """The arguments of each mutuals command in a shell block."""
    commands = (shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines())
    return [command[1:] for command in commands if command]
