"""Making pandas DataFrames. pandas is optional, so it is imported only when a user asks for one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from imaging import MissingExtraError
from imaging.tables.write import unescape_formula

if TYPE_CHECKING:
    import pandas

_ID_COLUMNS = ("image", "sample", "flags", "folder")


def to_frame(table: Any) -> "pandas.DataFrame":
    """Make a DataFrame from a dictionary of columns, or from a list of rows."""
    return _pandas().DataFrame(table)


def read_frame(path: Path) -> "pandas.DataFrame":
    """Read a table that leaflab wrote.

    A sample called 007 or NA, or a treatment called +N, keeps its name.
    """
    converters = dict.fromkeys(_ID_COLUMNS, str)
    frame = _pandas().read_csv(path, converters=converters, keep_default_na=False, na_values=[""])
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(unescape_formula, na_action="ignore")
    if "flags" in frame:
        frame["flags"] = frame["flags"].astype(object).fillna("").astype(str)
    return frame.rename(columns=unescape_formula)


def _pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise MissingExtraError("A DataFrame", "pandas") from None
    return pandas
