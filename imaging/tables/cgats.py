"""CGATS.17 and its relatives: IT8.7 references, ArgyllCMS .ti3 and .cie, i1Profiler exports."""

import re

from imaging.tables.source import Source
from imaging.tables.table import Table

_FORMAT_START = re.compile(r'(?:^|[\r\n])[ \t"]{0,40}BEGIN_DATA_FORMAT\b', re.IGNORECASE)
# In order: a string in doubled quotes, a string in which "" is a quote, a comment, a bare word.
_TOKEN = re.compile(r'""([^"\s][^"]*)""(?!\S)|"((?:[^"]|"")*)"|(#.*)|([^\s"]+)')
_MARKERS = ("BEGIN_DATA_FORMAT", "END_DATA_FORMAT", "BEGIN_DATA", "END_DATA")


def is_cgats(source: Source) -> bool:
    return _FORMAT_START.search(source.text) is not None


def read_cgats(source: Source) -> Table:
    """Read the file's first table. Later ones hold other data, such as a display's calibration curves."""
    keywords: dict[str, str] = {}
    fields: list[str] = []
    data: list[tuple[int, list[str]]] = []
    section = None
    cell_count = 0
    for number, line in enumerate(source.lines, 1):
        tokens = _tokens(line)
        cell_count += len(tokens)
        source.check_size(cells=cell_count)
        if tokens and tokens[0].upper() in _MARKERS:
            section = tokens.pop(0).upper()
        if section == "END_DATA":
            break
        if section == "BEGIN_DATA_FORMAT":
            if tokens and tokens[-1].upper() == "END_DATA_FORMAT":
                section = tokens.pop().upper()
            fields += tokens
        elif section == "BEGIN_DATA" and tokens:
            data.append((number, _tab_cells(line, len(fields)) or tokens))
        elif tokens:
            keyword, value = tokens[0].upper(), " ".join(tokens[1:]).strip()
            # This keyword comes twice, for the illuminant and for the observer.
            earlier = keywords.get(keyword, "") if keyword == "WEIGHTING_FUNCTION" else ""
            keywords[keyword] = f"{earlier[:200]} {value}".strip()
    else:
        raise source.error("it ends before END_DATA, so it is incomplete. Copy or export it again.")

    rows = _records(source, data, len(fields))
    stated = keywords.get("NUMBER_OF_SETS", "")
    if re.fullmatch(r"[0-9]{1,9}", stated) and int(stated) != len(rows):
        raise source.error(f"NUMBER_OF_SETS is {stated}, but it has {len(rows)} rows. Correct one of them.")
    line_numbers, cells = zip(*rows, strict=True)
    kind = next((word for word, value in keywords.items() if not value), "CGATS")
    keywords["#"] = "\n".join(line for line in source.lines if line.lstrip().startswith("#"))
    return Table(source.path, tuple(fields), cells, line_numbers, keywords=keywords, cgats_kind=kind)


def _tokens(line: str) -> list[str]:
    if '"' not in line and "#" not in line:
        return line.split()
    matches = _TOKEN.findall(line)
    return [
        doubled or quoted.replace('""', '"') or bare
        for doubled, quoted, comment, bare in matches
        if not comment
    ]


def _tab_cells(line: str, width: int) -> list[str] | None:
    """Split a row saved by a spreadsheet, where names have unquoted spaces and cells may be empty."""
    cells = line.strip().split("\t")
    if len(cells) != width or '"' in line or "#" in line:
        return None
    return [cell.strip() for cell in cells]


def _records(source: Source, data: list[tuple[int, list[str]]], width: int) -> list[tuple[int, list[str]]]:
    """Join the rows that run over several lines."""
    rows: list[tuple[int, list[str]]] = []
    for number, tokens in data:
        if rows and len(rows[-1][1]) + len(tokens) <= width:
            rows[-1][1].extend(tokens)
        else:
            rows.append((number, tokens))
    if not rows:
        raise source.error("it has no rows between BEGIN_DATA and END_DATA. Export it again.")
    for number, cells in rows:
        if len(cells) != width:
            raise source.error(f"the row has {len(cells)} values for {width} fields. Correct it.", number)
    return rows
