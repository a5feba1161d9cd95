"""Spelling options as flags: on the command line, and in the messages that it shows."""

import ast
import re
from collections.abc import Collection

OPTION = r"`(?P<name>\w+)(?:=(?P<value>[^`]+))?`"
# Messages quote a user's text with repr. An apostrophe follows a letter, and so opens no quote.
QUOTED_TEXT = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# The opposite of any other switch is its name after "no_".
OPPOSITES = {"directed": "undirected"}


def flag(name: str) -> str:
    """Return the flag of a keyword, such as --half-life for half_life."""
    return "--" + name.replace("_", "-")


def opposite_flag(name: str) -> str:
    """Return the flag that sets a keyword to False, such as --no-header or --undirected."""
    return flag(OPPOSITES.get(name, f"no_{name}"))


def with_flags(text: str, names: Collection[str]) -> str:
    """Return the text with each of these options, where it stands in backticks, as a flag.

    >>> with_flags('Give `top`, `plan="join"` or `header=False`.', ["top", "plan", "header"])
    'Give --top, --plan join or --no-header.'
    >>> print(with_flags("The row's weight '`top`' is bad; see `top`.", ["top"]))
    The row's weight '`top`' is bad; see --top.
    """

    def spell(match: re.Match[str]) -> str:
        name, value_text = match["name"], match["value"]
        if name not in names:
            return match[0]
        if value_text is None:
            return flag(name)
        try:
            value = ast.literal_eval(value_text)
        except (SyntaxError, ValueError):  # It is a user's text that only looks like an option.
            return match[0]
        if isinstance(value, bool):
            return flag(name) if value else opposite_flag(name)
        return f"{flag(name)} {value}"

    return re.sub(f"{OPTION}|{QUOTED_TEXT}", spell, text)
