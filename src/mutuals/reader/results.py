"""The row that the layouts model stores for each input."""

import json
from dataclasses import asdict
from typing import Any

from .directories import validate_directory_keys
from .layout import InputError, Layout, Options, quote_excerpt
from .names import HEADER_CELL_PATTERN
from .syntax import FOOTER_WORD, PADDING, QUOTED

# Explicit ranges, since RE2 takes tens of milliseconds to compile Unicode categories.
_UPPER, _LOWER, _LETTER = "[A-ZÀ-ÞΑ-ΩА-Я]", "[a-zß-ÿα-ωа-я]", r"[^\x00-\x40\x5b-\x60\x7b-\x7f]"
_WORD = '[^ ,;|"@_()]+'
_PROSE_WORD = rf"(?:{_LOWER}{{4,}}|by|of|on|in|to|is|at|for|the|and|\d{{4}}[-/.\d]*)"
_BARE_ID = f'[^{PADDING}"\'\\\\](?:[^"]*[^"{PADDING}])?'
# What the macros share with the detector. A name has capitals, except for short particles such as "van".
CONSTANTS = {
    "slow_path_marker": "/* slow path */ true",  # a condition on lines, which load_fast_path narrows
    "padding": PADDING,
    "quoted_cell": f"^{QUOTED}$",
    "unclean_cell": f"^(?:[{PADDING}\"'\\\\]|$)|[{PADDING}]$",
    "simple_cell": f'^ *(?:{_BARE_ID}|"{_BARE_ID}") *$',
    "footer_word": FOOTER_WORD,
    "header_cell": f"^{HEADER_CELL_PATTERN}$",
    "sentence": f"^{_UPPER}{_WORD}(?: {_WORD})* {_PROSE_WORD}[.!]?(?: {_WORD})*$",
    "statistic_name": f"^{_UPPER}{_LETTER}{{3,}}(?: {_LETTER}+)*$",
    "statistic_value": r"^(?:0|[1-9]\d*)(?:[.,]\d+)?%?$",
}


def serialize_input(request: dict[str, Any], layouts: list[Layout], files: list[dict[str, Any]]) -> str:
    """The JSON that the macro get_input returns. `files` record each file's size and time of modification."""
    name, shapes = request["name"], {layout.shape for layout in layouts}
    if not layouts and request["setting"] == "input":
        raise InputError(f"{name} is empty: it holds no friendship.")
    if not layouts:
        raise InputError(f"the {request['setting']} file {name} is empty. It needs at least a header.")
    if len(shapes) > 1 and Options(**request["options"]).friendship == "auto":
        raise InputError(
            "some of the files hold pairs and others lists, which have different friendship rules. "
            "Set friendship or shape."
        )
    validate_directory_keys([file["path"] for file in files], layouts, request["ignore_columns"])
    return json.dumps(
        {
            "name": name,
            "shape": layouts[0].shape,
            "description": f"{layouts[0].shape}: " + "; ".join(dict.fromkeys(layout.description for layout in layouts)),
            "titles": [quote_excerpt(layout.title) for layout in layouts if layout.title],
            "suspects": [asdict(suspect) for layout in layouts for suspect in layout.suspects],
            "layouts": [asdict(layout) for layout in layouts],
            "files": files,
            "constants": CONSTANTS,
        }
    )


def serialize_error(error: InputError) -> str:
    return json.dumps({"error": str(error)})
