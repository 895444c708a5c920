"""How sample ids and column names are compared."""

import re
import unicodedata
from collections.abc import Sequence

_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")


def id_key(sample_id: str) -> str:
    """Normalise an id for comparison: `A01` becomes `a1`, and `007` and `7.0` become `7`."""
    key = " ".join(unicodedata.normalize("NFKC", sample_id).casefold().split())
    if key.endswith((".0", ",0")) and key[:-2].isdecimal():
        key = key[:-2]
    key = _LEADING_ZEROS.sub("", key) if "0" in key else key
    # Remove spaces, except between digits, where they distinguish "1 12" from "11 2".
    return re.sub(r"(?<!\d) | (?!\d)", "", key) if " " in key else key


def name_key(column_name: str) -> str:
    """Normalise a column name for comparison: drop its case, punctuation and any unit in brackets."""
    return re.sub(r"[(\[][^()\[\]]*[)\]]|[\W_]", "", column_name.casefold())


def list_ids(ids: Sequence[str], limit: int = 5) -> str:
    """Join the first few ids for a message."""
    return ", ".join(ids[:limit]) + (f" and {len(ids) - limit} more" if len(ids) > limit else "")
