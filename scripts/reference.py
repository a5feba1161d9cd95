"""Writes docs/reference/ from the declarations of the options, verbs, scores and features."""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ForwardRef

import sparklink
from sparklink.api.options.declaration import DeclaredOption
from sparklink.api.options.shared import ReadingOptions
from sparklink.cli.commands import COMMANDS
from sparklink.cli.flags import flag, opposite_flag
from sparklink.features.registry import FEATURES
from sparklink.scores.registry import SCORES, Score

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- scripts/reference writes this page. Edit the declarations in the source. -->"
SECTION = re.compile(r"^(Args|Attributes|Returns|Example):\n", re.MULTILINE)


def pages() -> dict[str, str]:
    """Return the text of each page by its file name."""
    blocks = {
        "verbs.md": verbs_page(),
        "classes.md": classes_page(),
        "scores.md": scores_page(),
        "features.md": features_page(),
    }
    return {
        name: "\n\n".join([NOTICE, *filter(None, page)]) + "\n" for name, page in blocks.items()
    }


def verbs_page() -> list[str]:
    """Return the blocks of the page that has each verb as a command and as a function."""
    shared = ReadingOptions.declared()
    blocks = [
        "# Verbs and options",
        "Each verb is a command and a Python function. The examples assume `import sparklink` and "
        "`spark = sparklink.session()`. In Python, `None` stands for an option's default. Every "
        "command also takes [`--config FILE`](../commands.md#option-files).",
        " · ".join(f"[{name}](#{name})" for name in COMMANDS),
    ]
    for name, command in COMMANDS.items():
        verb = getattr(sparklink, name.replace("-", "_"))
        sections = docstring_sections(verb.__doc__)
        declared = command.options.declared()
        takes_shared = issubclass(command.options, ReadingOptions)
        specific = [option for option in declared if not (takes_shared and option in shared)]
        blocks += [
            f"## {name}",
            sections["Summary"],
            code("text", f"{command_usage(name, declared)}\n{function_usage(verb, declared)}"),
            option_table(specific, command.display_options),
            "It also takes the [common options](#common-options)." if takes_shared else "",
            f"**Returns:** {sections['Returns']}",
            code("pycon", sections["Example"]),
        ]
    return [*blocks, "## Common options", option_table(shared)]


def command_usage(name: str, declared: Sequence[DeclaredOption]) -> str:
    """Return the shortest command line that runs the verb."""
    words = ["sparklink", name]
    for option in declared:
        if option.option.argument:
            words.append(option.name.upper() + ("..." if option.option.repeatable else ""))
        elif option.default is dataclasses.MISSING or option.option.required_by_command:
            words += [flag(option.name), option.option.metavar or option.name.upper()]
    return " ".join([*words, "[OPTIONS]"])


def function_usage(verb: Any, declared: Sequence[DeclaredOption]) -> str:
    """Return the verb's signature, with only the keywords that are required."""
    parameters = [
        option.name
        if option.default is dataclasses.MISSING
        else f"{option.name}={option.default!r}"
        for option in declared
        if option.positional
    ]
    required = [
        option.name
        for option in declared
        if not option.positional and option.default is dataclasses.MISSING
    ]
    result = type_name(inspect.signature(verb).return_annotation)
    return (
        f"sparklink.{verb.__name__}({', '.join([*parameters, '*', *required, '...'])}) -> {result}"
    )


def option_table(declared: Iterable[DeclaredOption], command_only: Sequence[str] = ()) -> str:
    """Return a table of the options. Those in `command_only` have no keyword."""
    rows = []
    for option in declared:
        spelled = option.name.upper() if option.option.argument else flag(option.name)
        if option.option.negatable:
            spelled = f"{spelled}`, `{opposite_flag(option.name)}"
        keyword = (
            "" if option.name in command_only else f"`{option.name}: {type_name(option.type)}`"
        )
        meaning = option.description
        if option.option.between:
            low, high = option.option.between
            meaning += f" From {low:,} to {high:,}."
        rows.append([f"`{spelled}`", keyword, meaning])
    return table(["Command line", "Python", "Meaning"], rows)


def classes_page() -> list[str]:
    """Return the blocks of the page of every exported name that is no verb."""
    blocks = [
        "# Classes and functions",
        "These are what `sparklink` exports besides its [verbs](verbs.md).",
    ]
    for name in sparklink.__all__:
        if name.replace("_", "-") in COMMANDS or name.startswith("_"):
            continue
        exported = getattr(sparklink, name)
        sections = docstring_sections(exported.__doc__)
        blocks += [f"## {name}", sections["Summary"]]
        if inspect.isfunction(exported) or _is_made_by_users(exported):
            blocks.append(code("text", f"sparklink.{name}{plain_signature(exported)}"))
        if "Args" in sections:
            blocks.append(table(["Argument", "Meaning"], described_names(sections["Args"])))
        if inspect.isclass(exported):
            blocks.append(member_table(exported, sections.get("Attributes", "")))
    return blocks


def _is_made_by_users(exported: type) -> bool:
    return "__init__" in vars(exported) and not dataclasses.is_dataclass(exported)


def described_names(section: str) -> list[list[str]]:
    """Return a table row for each `name: text` of a docstring's section."""
    entries = re.findall(r"^(\w+): (.*(?:\n +.*)*)", section, re.MULTILINE)
    return [[f"`{name}`", text] for name, text in entries]


def member_table(exported: type, attributes: str) -> str:
    """Return a table of the class's documented attributes, its properties and its methods."""
    rows = described_names(attributes)
    for name, member in vars(exported).items():
        is_property = isinstance(member, property)
        if name.startswith("_") or not (is_property or inspect.isfunction(member)):
            continue
        spelled = name if is_property else name + plain_signature(member)
        summary, _, _ = (inspect.getdoc(member) or "").partition("\n\n")
        rows.append([f"`{spelled}`", summary])
    return table(["Member", "Meaning"], rows) if rows else ""


def scores_page() -> list[str]:
    """Return the blocks of the page that has each score's formula, example and paper."""
    rows = [
        [
            f"[`{name}`](#{name})",
            score.group,
            score.formula,
            _yes(score.weighted),
            _yes(score.has_join_plan),
            needs(score),
        ]
        for name, score in SCORES.items()
    ]
    blocks = [
        "# Scores",
        "N(u) is the set of u's neighbours, k(u) their number, c the number of common neighbours "
        "of u and v, and z one of them. H(u, v) is the expected number of steps that a random walk "
        "takes from u to v, cut off at 10. [Scores](../methods/scores.md) explains weights, "
        "direction, ties and error bounds.",
        table(["Name", "Group", "Formula", "Weighted", "Join plan", "Needs"], rows),
    ]
    for name, score in SCORES.items():
        blocks += [f"## {name}", *score_description(score), f"Source: {score.paper}"]
    return blocks


def score_description(score: Score) -> list[str]:
    """Return the paragraphs of a score's docstring, with its example as code."""
    paragraphs = inspect.cleandoc(score.description).replace("Example:\n", "").split("\n\n")
    return [
        code("pycon", textwrap.dedent(paragraph))
        if paragraph.lstrip().startswith(">>>")
        else paragraph
        for paragraph in paragraphs
    ]


def features_page() -> list[str]:
    """Return the blocks of the page that lists the features by group."""
    blocks = [
        "# Features",
        "`--features` takes these names, and the names of their groups. "
        "[Learned prediction](../methods/learning.md#features) explains how they are chosen.",
        "A pair is (u, v), and z is a common neighbour. w is a link's weight, decayed with age, "
        "and s is the sum of a node's w. The prefixes `src_` and `dst_` stand for u and v.",
    ]
    for group in dict.fromkeys(feature.group for feature in FEATURES.values()):
        rows = [
            [f"`{name}`", feature.description, needs(feature), feature.default.value]
            for name, feature in FEATURES.items()
            if feature.group == group
        ]
        blocks += [f"## {group}", table(["Name", "Meaning", "Needs", "Default"], rows)]
    return blocks


def needs(declaration: Any) -> str:
    """Return what a score or feature needs, in words."""
    return "; ".join(need.value for need in declaration.needs)


def docstring_sections(docstring: str) -> dict[str, str]:
    """Return the text under each heading. What precedes the first is the "Summary"."""
    summary, *rest = SECTION.split(inspect.cleandoc(docstring))
    sections = {"Summary": summary} | dict(zip(rest[::2], rest[1::2], strict=True))
    return {heading: textwrap.dedent(text).strip() for heading, text in sections.items()}


def plain_signature(function: Any) -> str:
    """Return a signature with names and defaults only."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def type_name(annotation: Any) -> str:
    """Return a type as it would be written, without the modules of its parts."""
    if isinstance(annotation, ForwardRef):
        return annotation.__forward_arg__
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    return re.sub(r"\b(\w+\.)+", "", text)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a Markdown table."""

    def line(cells: Sequence[str]) -> str:
        escaped = [" ".join(cell.split()).replace("|", "\\|") for cell in cells]
        return f"| {' | '.join(escaped)} |"

    return "\n".join([line(headings), "|" + "---|" * len(headings), *map(line, rows)])


def code(language: str, text: str) -> str:
    """Return a fenced block."""
    return f"```{language}\n{text}\n```"


def _yes(condition: bool) -> str:
    return "yes" if condition else ""


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, page_text in pages().items():
        (FOLDER / file_name).write_text(page_text, encoding="utf-8")
