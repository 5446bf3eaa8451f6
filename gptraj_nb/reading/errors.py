"""Why a file was refused, and what would settle it."""

from collections.abc import Sequence
from typing import Any


class ReadError(ValueError):
    """A refusal that an argument of `read_tracks` can settle.

    `cause` is in plain words. Each of `fixes` holds the arguments for one reading of the file.
    `arguments` names those, and any to `check` for which no value can be offered.
    """

    def __init__(self, cause: str, *fixes: dict[str, Any], check: Sequence[str] = ()) -> None:
        super().__init__(cause)
        self.cause, self.fixes = cause, fixes
        self.arguments = tuple(dict.fromkeys([*(key for fix in fixes for key in fix), *check]))

    def __str__(self) -> str:
        calls = [", ".join(f"{key}={value!r}" for key, value in fix.items()) for fix in self.fixes]
        if calls:
            more = f" or one of {len(calls) - 6} more" if calls[6:] else ""
            return f"{self.cause} Pass {' or '.join(calls[:6])}{more}."
        names = " and ".join(f"{name}=" for name in self.arguments)
        return f"{self.cause} Set {names}." if names else self.cause


Guess = tuple[tuple[str, ...], ReadError | None]  # the best columns, and the reason to doubt them


def either(role: str, options: list) -> ReadError | None:
    """The question to ask if there are several options."""
    cause = f"The {role} could be any of {', '.join(map(repr, options[:6]))}."
    return ReadError(cause, *({role: option} for option in options)) if options[1:] else None
