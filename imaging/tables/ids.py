"""How sample ids and column names are compared."""

import re
import unicodedata
from collections.abc import Sequence

_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")


def id_key(sample_id: str) -> str:
    """The form in which ids are compared: `A01` is `a1`, and `007` and `7.0` are `7`."""
    key = " ".join(unicodedata.normalize("NFKC", sample_id).casefold().split())
    if key.endswith((".0", ",0")) and key[:-2].isdecimal():
        key = key[:-2]
    key = _LEADING_ZEROS.sub("", key) if "0" in key else key
    # Spaces go, except between digits, where they tell "1 12" from "11 2".
    return re.sub(r"(?<!\d) | (?!\d)", "", key) if " " in key else key


def name_key(column_name: str) -> str:
    """A column's name without its case, punctuation or bracketed unit."""
    return re.sub(r"[(\[][^()\[\]]*[)\]]|[\W_]", "", column_name.casefold())


def list_ids(ids: Sequence[str], limit: int = 5) -> str:
    """A few ids for a message."""
    return ", ".join(ids[:limit]) + (f" and {len(ids) - limit} more" if len(ids) > limit else "")
