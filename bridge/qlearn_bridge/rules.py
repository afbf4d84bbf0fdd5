"""A forwarding address: pickles of format version 1 look here for Rule, Premise, Range and Span.

No code imports this module. Only ``pickle`` does, when it opens such a file.
"""

from pkgutil import resolve_name


def __getattr__(name: str) -> object:
    if name.startswith("_"):
        raise AttributeError(name)
    return resolve_name(f"qlearn:{name}")
