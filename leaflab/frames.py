"""Handing tables to pandas, which is imported only when a user asks for one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from imaging import MissingExtraError
from imaging.tables.write import as_typed

if TYPE_CHECKING:
    import pandas

_ID_COLUMNS = ("image", "sample", "flags", "folder")


def to_frame(table: Any) -> "pandas.DataFrame":
    """From a dictionary of columns, or a list of rows."""
    return _pandas().DataFrame(table)


def read_frame(path: Path) -> "pandas.DataFrame":
    """From a table that leaflab wrote. A sample called 007 or NA keeps its name."""
    converters = dict.fromkeys(_ID_COLUMNS, as_typed)
    frame = _pandas().read_csv(path, converters=converters, keep_default_na=False, na_values=[""])
    if "flags" in frame:
        frame["flags"] = frame["flags"].astype(object).fillna("").astype(str)
    return frame


def _pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise MissingExtraError("A DataFrame", "pandas") from None
    return pandas
