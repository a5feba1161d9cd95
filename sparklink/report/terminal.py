"""Results as text on standard output."""

from collections.abc import Mapping
from typing import Any


def show_value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value == round(value) else f"{value:,.2f}"
    return str(value)


def print_facts(facts: Mapping[str, Any]) -> None:
    for name, value in facts.items():
        if value or name in ("nodes", "links", "self_loops", "layers", "papers"):
            print(f"{name:<14}{show_value(value)}")
