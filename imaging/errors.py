"""Failures that a user can act on. Their messages say what is wrong and what to do."""

from collections.abc import Sequence
from copy import copy
from typing import Self


class LeaflabError(Exception):
    """An expected failure, whose message says what is wrong and what to do.

    The message suits every interface, so it names no command-line option.

    Attributes:
        options: The Python keywords of the settings that can fix the failure.

    Example:
        >>> try:
        ...     leaflab.summarise("nowhere")
        ... except leaflab.LeaflabError as error:
        ...     print(error)
        nowhere holds no leaves.csv. Give the folder that `leaflab measure` wrote.
    """

    def __init__(self, *args: object, options: Sequence[str] = ()) -> None:
        super().__init__(*args)
        self.options = tuple(options)

    def about(self, subject: object) -> Self:
        """Return a copy whose message starts with `subject`, such as a file name."""
        named = copy(self)
        named.args = (f"{subject}: {self}",)
        return named

    def naming(self, file: object) -> Self:
        """As `about`, but a message that already has this file's name is left as it is."""
        return self if str(file) in str(self) else self.about(file)


class InputError(LeaflabError, ValueError):
    """A file, value or option that cannot be used. It is a `LeaflabError` and a `ValueError`.

    Example:
        >>> leaflab.Scale.from_dpi(0)
        Traceback (most recent call last):
        imaging.errors.InputError: A resolution must be positive, not 0 dpi.
    """


class MissingExtraError(LeaflabError):
    """An optional dependency is not installed."""

    def __init__(self, purpose: str, extra: str | None = None) -> None:
        """Without `extra`, `purpose` is the whole message, as when the error is copied or pickled."""
        how = f" needs the '{extra}' extra. In the leaflab checkout, run: pip install '.[{extra}]'"
        super().__init__(purpose + how if extra else purpose)
