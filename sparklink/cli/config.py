"""Reading the TOML file of options that --config names."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from sparklink.cli.commands import ALL_OPTION_NAMES, COMMANDS, OPTION_NAMES
from sparklink.cli.flags import OPPOSITES
from sparklink.errors import InputError


class Config(NamedTuple):
    """What an option file says for one command."""

    options: dict[str, Any]
    spark_properties: dict[str, str]


def read_config(path: Path, command: str) -> Config:
    """Read the file. Top-level keys serve every command that has them; its own table wins."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read --config {path}: {error}") from None
    spark_properties = _flatten(content.pop("spark", {}), "spark")
    # `score` and `evaluate` are both commands and options, so only a table counts as a command.
    tables = {
        key: value for key, value in content.items() if key in COMMANDS and isinstance(value, dict)
    }
    shared = _as_keywords({key: value for key, value in content.items() if key not in tables})
    specific = _as_keywords(tables.get(command, {}))
    unknown = (specific.keys() - OPTION_NAMES[command]) | (shared.keys() - ALL_OPTION_NAMES)
    if unknown:
        raise InputError(f"{path}: unknown options: {', '.join(sorted(unknown))}.")
    return Config(shared | specific, spark_properties)


def _as_keywords(table: dict[str, Any]) -> dict[str, Any]:
    """Return the table by Python's keywords, so that `undirected = true` sets `directed`."""
    keywords = {key.replace("-", "_"): value for key, value in table.items()}
    for name, opposite in OPPOSITES.items():
        if opposite not in keywords:
            continue
        if name in keywords or not isinstance(keywords[opposite], bool):
            raise InputError(f"In --config, set either {name} or {opposite}, to true or false.")
        keywords[name] = not keywords.pop(opposite)
    return keywords


def _flatten(table: dict[str, Any], prefix: str) -> dict[str, str]:
    """Return Spark properties under dotted names, which TOML reads as nested tables."""
    properties: dict[str, str] = {}
    for key, value in table.items():
        name = key if key.startswith("spark.") else f"{prefix}.{key}"
        if isinstance(value, dict):
            properties |= _flatten(value, name)
        elif isinstance(value, bool):
            properties[name] = str(value).lower()
        else:
            properties[name] = str(value)
    return properties
