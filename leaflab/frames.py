"""Handing tables to pandas, which is imported only when a user asks for one."""

from typing import TYPE_CHECKING, Any

from imaging import MissingExtraError

if TYPE_CHECKING:
    import pandas


def to_frame(table: Any) -> "pandas.DataFrame":
    """From a dictionary of columns, or a list of rows."""
    try:
        import pandas
    except ImportError:
        raise MissingExtraError("A DataFrame", "pandas") from None
    return pandas.DataFrame(table)
