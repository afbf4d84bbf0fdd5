"""The arguments that several commands share, and how they are read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from qlearn_bridge import InputError, KnowledgeBase
from qlearn_bridge.formats import check_target
from qlearn_bridge.values import Value, is_number, key, listing, spell, wrong_length

from ..tables.cells import known_values, reader_like
from .console import note

if TYPE_CHECKING:
    from ..tables.reading import Dialect

Kb = Annotated[Path, Argument(metavar="KB", help="A knowledge base: .pl, .rules, .json or .kb.")]
Env = Annotated[
    str, Argument(metavar="ENV", help="scenario1, scenario2, a map file or a Gymnasium id.")
]
Values = Annotated[list[str] | None, Argument(metavar="SENSOR=VALUE...", help="The state.")]
Output = Annotated[Path | None, Option("--output", "-o", help="Save the knowledge base here.")]
Json = Annotated[bool, Option("--json", help="Report as JSON.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Method = Annotated[str, Option(help="compact (exact) or paper (Algorithm 1 as published).")]
Effort = Annotated[str, Option(help="quick, normal or thorough.")]
Categorical = Annotated[list[str] | None, Option(help="Sensors that get no ranges, or all.")]
Limit = Annotated[int, Option(min=1, help="List at most so many states.")]
Jobs = Annotated[int, Option(help="Processes to use; -1 for all cores.")]
Scheduler = Annotated[str | None, Option(help="Run on the Dask cluster at this address.")]
Runs = Annotated[int, Option(help="Repetitions, each with its own seed.")]

ActionColumn = Annotated[str | None, Option("--action", help="The actions' column; else the last.")]
Separator = Annotated[str | None, Option(help="The character between cells; tab or space by name.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the table has a header.")
]
Decimal = Annotated[str | None, Option(help="The decimal mark, . or ,")]
Encoding = Annotated[str, Option(help="The table's text encoding.")]
Missing = Annotated[list[str] | None, Option(help="A text that stands for a missing value.")]


def dialect(
    separator: str | None,
    header: bool | None,
    decimal: str | None,
    encoding: str,
    missing: list[str] | None,
) -> Dialect:
    from ..tables.reading import Dialect

    named = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    return Dialect(named, header, decimal, encoding, missing or ())


def names(given: Sequence[str] | None) -> list[str]:
    """From an option that may be repeated, or list several with commas."""
    return [name.strip() for each in given or () for name in each.split(",") if name.strip()]


def categorical(given: Sequence[str] | None) -> bool | list[str]:
    return names(given) == ["all"] or names(given)


def check_output(output: Path | None, *sources: Path | str) -> None:
    """Before any work: the rules can be saved there, and not over what they come from."""
    if output is not None:
        check_target(output)
        keep_sources(output, *sources)


def keep_sources(output: Path, *sources: Path | str) -> None:
    for source in map(Path, sources):
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"writing {output} would overwrite the input; choose another name")


def read_action(kb: KnowledgeBase, text: str) -> Value:
    return reader_like(kb.actions)(text)


def read_state(kb: KnowledgeBase, words: Sequence[str] | None) -> dict[str, Value | None]:
    """``sensor=value`` words, or bare values in sensor order. An empty value is missing."""
    words, is_open = words or [], kb.about.get("open")
    if words and not is_open and not any("=" in word for word in words):
        if len(words) != len(kb.sensors):
            raise wrong_length(len(words), kb.sensors)
        words = [f"{sensor}={word}" for sensor, word in zip(kb.sensors, words, strict=True)]
    state: dict[str, Value | None] = {}
    for word in words:
        fitting = [sensor for sensor in kb.sensors if word.startswith(f"{sensor}=")]
        sensor = max(fitting, key=len, default=word.partition("=")[0].strip())
        if "=" not in word and not is_open:
            raise InputError(
                f"expected sensor=value, not {word!r}; the sensors are {listing(kb.sensors)}"
            )
        if sensor in state:
            raise InputError(f"{sensor!r} is given twice")
        text = word[word.index("=", len(sensor)) + 1 :] if "=" in word else "True"
        state[sensor] = _value(kb, sensor, text) if text else None
    kb.infer(state)  # an unknown sensor is an error
    read = kb.sensors_read
    if not is_open and (lacking := [s for s in kb.sensors if s in read and s not in state]):
        note(f"note: no value for {listing(lacking)}, so no condition on it holds")
    return state


def _value(kb: KnowledgeBase, sensor: str, text: str) -> Value:
    known = known_values(kb, sensor)
    value = reader_like(known)(text)
    if kb.domains.get(sensor) and not is_number(value) and key(value) not in map(key, known):
        note(f"note: {spell(value)} is not a known value of {spell(sensor)}")
    return value
