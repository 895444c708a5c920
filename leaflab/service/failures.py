"""Error messages for the station's user, with the request fields that caused each error."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from imaging import InputError, LeaflabError
from leaflab.workspace import DiskFullError, is_disk_full

_log = logging.getLogger(__name__)
_MAX_FIELDS_NAMED = 3
_FIELD_NAMES = {
    "dpi": "resolution (dpi)",
    "resolution": "scan resolution",
    "square_mm": "side of the square",
    "dots_mm": "spacing of the dots",
    "card_mm": "patch spacing of the card",
    "distance_mm": "distance",
    "min_area": "minimum area",
    "min_pixels": "minimum size in pixels",
    "sample": "sample ID",
    "search": "search text",
    "chips": "number of chips",
    "imager": "scanner or camera",
    "radius": "brush size",
    "points": "stroke",
    "trials": "list of methods",
    "new": "new name",
}
_VALIDATION_MESSAGES = {
    "missing": "The {name} is missing.",
    "extra_forbidden": "There is no setting called “{field}”. Check the spelling.",
    "greater_than": "The {name} must be more than {gt:g}.",
    "greater_than_equal": "The {name} must be at least {ge:g}.",
    "less_than_equal": "The {name} must be at most {le:g}.",
    "string_too_short": "The {name} must not be empty.",
    "string_too_long": "The {name} may have at most {max_length} characters.",
    "too_short": "The {name} needs at least {min_length} items.",
    "too_long": "The {name} may have at most {max_length} items.",
    "int_parsing": "The {name} must be a whole number.",
    "int_from_float": "The {name} must be a whole number.",
    "float_parsing": "The {name} must be a number, with a point before any decimals.",
    "literal_error": "The {name} must be {expected}.",
    "union_tag_invalid": "The action must be one of {expected_tags}.",
    "json_invalid": "The request is not valid JSON.",
}


class WorkerLostError(LeaflabError):
    def __str__(self) -> str:
        return "The process doing this work ended unexpectedly. The computer may have run out of memory."


class JobCancelledError(LeaflabError):
    pass


def explain(error: Exception) -> LeaflabError:
    """Turn any exception into a message for the user. An unexpected one is logged with its traceback."""
    if is_disk_full(error):
        return DiskFullError()
    if isinstance(error, LeaflabError):
        return error
    _log.error("Unexpected failure", exc_info=error)
    return LeaflabError(f"Something went wrong ({type(error).__name__}). The service's log has the details.")


def fields_of(error: LeaflabError) -> list[str]:
    """The request fields that an error names. A workflow's `glare_path` is a request's `glare`."""
    return [keyword.removesuffix("_path") for keyword in error.options]


def invalid_request(faults: Sequence[Mapping[str, Any]]) -> InputError:
    """Turn pydantic's validation errors into one sentence for each field."""
    sentences: dict[str, str] = {}
    for fault in faults:
        # The location also holds list indices, and the types of a union's members.
        names = [part for part in fault["loc"][1:] if isinstance(part, str)]
        if fault["type"] != "extra_forbidden":
            names = [name for name in names if name.isidentifier() and name.islower()]
            names = [name for name in names if name not in ("str", "int", "float", "bool")]
        field = names[-1].encode(errors="replace").decode() if names else "request"
        name = _FIELD_NAMES.get(field, field.removesuffix("_id").replace("_", " "))
        template = _VALIDATION_MESSAGES.get(fault["type"], "The {name} is not valid.")
        sentences.setdefault(field, template.format(name=name, field=field, **fault.get("ctx", {})))
    fields = list(sentences)[:_MAX_FIELDS_NAMED]
    return InputError(" ".join(sentences[field] for field in fields), options=fields)
