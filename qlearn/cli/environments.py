"""An environment with options, as the command line names it."""

from __future__ import annotations

import ast
from typing import Annotated, Any

from typer import Option

from qlearn_bridge import InputError

EnvOptions = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="An option of the environment, such as is_slippery=False."),
]


def environment(name: str, options: list[str] | None) -> Any:
    """The environment itself if it has options, and else just its name."""
    from ..worlds.making import make_env

    return make_env(name, **dict(map(_option, options))) if options else name


def _option(text: str) -> tuple[str, Any]:
    """A value is a Python literal, true or false in any letter case, or else text."""
    name, equals, value = map(str.strip, text.partition("="))
    if not equals or not name.isidentifier():
        raise InputError(f"an option of the environment is NAME=VALUE, not {text!r}")
    if value.lower() in ("true", "false"):
        return name, value.lower() == "true"
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return name, value
