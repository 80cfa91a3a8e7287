"""Keywords for the keys of the library's catalogue."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core

OPTIONS = {option.key.replace(".", "_"): option for option in _core.options()}
# What SciPy calls them.
USUAL_NAMES = {
    "rtol": "tolerance",
    "tol": "tolerance",
    "atol": "absolute_tolerance",
    "maxiter": "max_iterations",
    "damp": "damping",
    "method": "solver",
}


def options(preconditioner: str | None = None) -> str:
    """A line for each option, or for those of one preconditioner, with its default and its values."""
    return "\n".join(
        f"{name}={option.default or '{...}'}: {option.help}. It takes {option.range}."
        for name, option in OPTIONS.items()
        if preconditioner is None or preconditioner.replace("_", "-") in option.preconditioners
    )


def _texts(keywords: Mapping[str, Any], known: Mapping[str, _core.Option], group: str) -> Iterator[tuple[str, str]]:
    for keyword, value in keywords.items():
        name = keyword.replace(".", "_")
        option = known.get(name)
        if isinstance(value, Mapping) and option:
            yield from _texts(value, OPTIONS, f"{group}{option.key}.")
        elif isinstance(value, Mapping):
            yield from _texts({f"{name}_{key}": each for key, each in value.items()}, known, group)
        elif not option:
            near = USUAL_NAMES.get(name) or "".join(difflib.get_close_matches(name, known, 1))
            raise TypeError(
                f"there is no option {keyword}; " + (f"did you mean {near}?" if near else "see libkernels.options()")
            )
        elif hasattr(value, "matvec"):
            raise TypeError(f"{keyword} takes a name; pass an operator as M")
        elif value is not None:
            yield group + option.key, str(value).lower().replace("_", "-")


def settings(keywords: Mapping[str, Any], *prefixes: str) -> dict[str, str]:
    """An underscore stands for a dot or a hyphen, and a dict for a group. A key may lack one of the prefixes."""
    known = dict(OPTIONS)
    for prefix in prefixes:
        known |= {
            name.removeprefix(f"{prefix}_"): own for name, own in OPTIONS.items() if name.startswith(f"{prefix}_")
        }
    return dict(_texts(keywords, known, ""))
