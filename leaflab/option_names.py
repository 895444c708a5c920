"""Turning a setting's Python keyword into its command-line option, for messages."""

from collections.abc import Sequence


def with_options(message: str, keywords: Sequence[str]) -> str:
    """The message, followed by the options that it is about: `square_mm` becomes `--square`."""
    names = (keyword.removesuffix("_mm").removesuffix("_path").replace("_", "-") for keyword in keywords)
    return f"{message} (--{', --'.join(names)})" if keywords else message
