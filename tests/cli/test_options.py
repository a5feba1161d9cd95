"""The command line and the API take the same options, and each names them in its own way."""

import inspect

import pytest
import typer

import sparklink
from sparklink.cli.app import build_app
from sparklink.cli.commands import COMMANDS
from sparklink.cli.flags import with_flags
from sparklink.cli.main import main


@pytest.fixture
def calls(spark, monkeypatch):
    """The keyword arguments with which the command line calls a verb."""
    calls = []
    for name in ("recommend", "forecast", "evaluate"):
        monkeypatch.setitem(vars(sparklink), name, lambda **arguments: calls.append(arguments))
    return calls


def status_of(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_the_options_of_its_verb(name):
    command = typer.main.get_command(build_app()).commands[name]
    on_command_line = {parameter.name for parameter in command.params} - {"config", "json"}
    verb = getattr(sparklink, name.replace("-", "_"))
    assert on_command_line == set(inspect.signature(verb).parameters)


def test_flags_become_typed_keywords(calls):
    line = "forecast g --out o --window 7 --top 5 --no-compare --header --features a --features b"
    assert status_of(line) == 0
    assert calls == [
        {
            "graph": "g",
            "out": "o",
            "window": "7",
            "top": 5,
            "compare": False,
            "header": True,
            "features": ["a", "b"],
        }
    ]


def test_a_typed_option_overrules_only_the_ones_of_a_file_that_it_rules_out(calls, write):
    config = write("train-until = 2011\nk = 3", "job.toml")
    assert status_of(f"evaluate g --out o --config {config} --holdout 0.2") == 0
    assert status_of(f"evaluate g --out o --config {config} --hide-in Target") == 0
    assert calls == [
        {"graph": "g", "out": "o", "k": 3, "holdout": 0.2},
        {"graph": "g", "out": "o", "k": 3, "hide_in": "Target", "train_until": "2011"},
    ]


def test_advice_names_a_keyword_in_python_and_a_flag_on_the_command_line(
    write, capsys, monkeypatch
):
    monkeypatch.delenv("SPARKLINK_DEBUG", raising=False)
    path = write("1 2 3\n2 3 4")
    with pytest.raises(sparklink.InputError, match=r"as in `columns='src,dst,weight'`"):
        sparklink.stats(path)
    assert status_of(f"stats {path}") == 2
    assert "as in --columns src,dst,weight." in capsys.readouterr().err


def test_the_opposite_of_directed_is_undirected(calls, write):
    config = write("directed = true\n[forecast]\nundirected = true", "job.toml")
    assert status_of("recommend g --out o --undirected --no-bipartite") == 0
    assert status_of(f"recommend g --out o --config {config}") == 0
    assert status_of(f"recommend g --out o --config {config} --undirected") == 0
    assert status_of(f"forecast g --out o --window 7 --config {config}") == 0
    assert [call["directed"] for call in calls] == [False, True, False, False]
    assert calls[0]["bipartite"] is False
    assert with_flags("Give `directed=False`.", ["directed"]) == "Give --undirected."
    both = write("directed = true\nundirected = true", "both.toml")
    assert status_of(f"recommend g --out o --config {both}") == 2


def test_a_table_in_a_file_gives_names_their_values(calls, write):
    config = write('columns = { src = "payer", dst = "payee" }', "job.toml")
    assert status_of(f"recommend g --out o --config {config}") == 0
    assert calls[0]["columns"] == "src=payer,dst=payee"
