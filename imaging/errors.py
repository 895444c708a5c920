"""Failures that a user can act on. Their messages say what is wrong and what to do."""

from collections.abc import Sequence
from copy import copy
from typing import Self


class LeaflabError(Exception):
    """An expected failure, shown without a traceback.

    The message suits every interface, so it names no command-line option. `options` lists the settings that
    can mend the failure, by their Python keywords, for each interface to point out in its own way.
    """

    def __init__(self, *args: object, options: Sequence[str] = ()) -> None:
        super().__init__(*args)
        self.options = tuple(options)

    def about(self, subject: object) -> Self:
        """The same error, with a message that starts by naming its subject, such as a file."""
        named = copy(self)
        named.args = (f"{subject}: {self}",)
        return named


class InputError(LeaflabError, ValueError):
    """A file, value or option that cannot be used."""


class MissingExtraError(LeaflabError):
    """An optional dependency is not installed."""

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(purpose, extra)

    def __str__(self) -> str:
        purpose, extra = self.args
        return f"{purpose} needs the '{extra}' extra. In the leaflab checkout, run: pip install '.[{extra}]'"
