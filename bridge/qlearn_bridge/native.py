"""Finding and starting SWI-Prolog, and the few C functions that the engine calls."""

from __future__ import annotations

import atexit
import ctypes
import locale
import os
import sys
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .errors import MissingDependencyError

HOW_TO_INSTALL = """Install SWI-Prolog 9 or later, with `swipl` on the PATH:
  Debian, Ubuntu  sudo apt-get install swi-prolog-nox
  Homebrew        brew install swi-prolog
  conda-forge     conda install -c conda-forge swi-prolog
  Windows         the 64-bit installer from https://www.swi-prolog.org"""

ASSUMPTIONS = {
    "current_prolog_flag(version, V), V >= 90000": "of version 9 or later",
    "current_prolog_flag(gmp_version, _)": "that is built with GMP, for its long integers",
    "current_prolog_flag(threads, true)": "that is built with threads",
    "current_prolog_flag(address_bits, 64)": "that is built for 64 bits",
}
"""Goals that must hold of the installed Prolog, and what each asks for."""

# From SWI-Prolog.h.
STRING = 6
UTF8_STRING = STRING | 0x100000
AS_STRING = 0x2
QUIETLY = 0x4 | 0x8

# Since 9.3.11 a function that succeeds or fails returns a C bool, and leaves the rest of the
# register as it was. Before, it returned 0 or 1 as an int, which reads the same.
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "create_engine": (c_void_p, [c_void_p]),
    "destroy_engine": (c_bool, [c_void_p]),
    "set_engine": (c_int, [c_void_p, c_void_p]),
    "thread_attach_engine": (c_int, [c_void_p]),
    "thread_destroy_engine": (c_bool, []),
    "open_foreign_frame": (c_size_t, []),
    "discard_foreign_frame": (None, [c_size_t]),
    "new_term_refs": (c_size_t, [c_size_t]),
    "put_int64": (c_bool, [c_size_t, c_int64]),
    "put_chars": (c_bool, [c_size_t, c_int, c_size_t, c_char_p]),
    "put_nil": (c_bool, [c_size_t]),
    "cons_list": (c_bool, [c_size_t, c_size_t, c_size_t]),
    "get_int64": (c_bool, [c_size_t, c_void_p]),
    "get_nchars": (c_bool, [c_size_t, c_void_p, c_void_p, c_int]),
    "predicate": (c_void_p, [c_char_p, c_int, c_char_p]),
    "call_predicate": (c_bool, [c_void_p, c_int, c_void_p, c_size_t]),
    "mark_string_buffers": (None, [c_void_p]),
    "release_string_buffers_from_mark": (None, [c_size_t]),
    "chars_to_term": (c_bool, [c_char_p, c_size_t]),
    "call": (c_bool, [c_size_t, c_void_p]),
}


def prolog_folder() -> Path:
    """The Prolog sources: inside the package when installed, else in the checkout."""
    package = Path(__file__).resolve().parent
    return package / "prolog" if (package / "prolog").is_dir() else package.parents[1] / "prolog"


def start() -> tuple[SimpleNamespace, SimpleNamespace]:
    """Start Prolog. Returns its functions twice: giving up the GIL, and keeping it."""
    home = os.environ.get("SWI_HOME_DIR")
    if home and not any(Path(home).glob("boot*.prc")):  # Prolog would abort the process
        raise MissingDependencyError(
            f"SWI_HOME_DIR is set to {home}, which is not SWI-Prolog's home; unset it"
        )
    own_exit = sys.exit
    try:
        from pyswip import core
    except Exception as error:  # pyswip's own error is no ImportError
        raise MissingDependencyError(f"SWI-Prolog was not found. {HOW_TO_INSTALL}") from error
    finally:
        sys.exit = own_exit  # pyswip wraps it for the exit hook that goes below
    atexit.unregister(core.cleanupProlog)  # it crashes late calls and garbles sys.exit("text")
    if not str(prolog_folder()).isascii() and locale.setlocale(locale.LC_CTYPE) == "C":
        locale.setlocale(locale.LC_CTYPE, "C.UTF-8")  # or Prolog cannot name its own files
    name, handle = core._lib._name, core._lib._handle
    return _bind(ctypes.CDLL(name, handle=handle)), _bind(ctypes.PyDLL(name, handle=handle))


def _bind(library: ctypes.CDLL) -> SimpleNamespace:
    """Our own function objects, so that pyswip's keep their declared types."""
    functions = SimpleNamespace()
    for name, (result, arguments) in _SIGNATURES.items():
        function = library[f"PL_{name}"]
        function.restype, function.argtypes = result, arguments
        setattr(functions, name, function)
    return functions
