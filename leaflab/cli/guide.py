"""A calibration session in a terminal."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import typer
from rich.color import Color
from rich.console import Console
from rich.style import Style
from rich.text import Text

from calibration.chips import PageChip, split_names
from imaging import atomic_path, scanner_gamma
from leaflab.cli.console import progress, say
from leaflab.workflows.calibrate import Calibrated
from leaflab.workflows.session import Answer, Session, Step, run_unattended

_CHIPS_BETWEEN_REPORTS = 14
_SCREEN_GAMMA = 2.2


def guide_operator(session: Session) -> Calibrated:
    console = Console(stderr=True)
    say(f"Keep {session.journal.next_picture} open in an image viewer. It shows the page and the next chip.")
    while session.result is None:
        step = session.step
        if picture := session.picture():
            # On Windows a viewer may lock the old picture. That is harmless: the terminal shows the page too.
            with (
                suppress(PermissionError),
                atomic_path(session.journal.next_picture, durable=False) as temporary,
            ):
                temporary.write_bytes(picture)
        console.print()
        if step.notice:
            console.print(Text(step.notice, "bold red" if step.failed else ""))
        if step.chip:
            record = session.journal.record
            gamma = scanner_gamma(record.setup.device, record.settings) or _SCREEN_GAMMA
            console.print(_page_map(record.pages[step.chip.page - 1], step.chip, gamma))
            say(_progress_line(step))
        answer = _ask(step)
        with progress("Capturing") as report:
            session.answer(answer.choice, answer.names, report)
    return session.result


def watch_simulation(session: Session) -> Calibrated:
    def report(step: Step) -> None:
        if step.notice:
            say(step.notice)
        if step.chip and step.measured and step.measured % _CHIPS_BETWEEN_REPORTS == 0:
            say(_progress_line(step))

    report(session.step)
    return run_unattended(session, report)


def _ask(step: Step) -> Answer:
    keys = {"" if choice == "ok" else choice[0]: choice for choice in step.choices}
    menu = "   ".join(f"[{key or 'Enter'}] {step.choices[choice]}" for key, choice in keys.items())
    say(step.instruction)
    if step.kind == "page":
        say(
            "To name its chips, type the path of a text file that lists the names row by row, from the top "
            "left."
        )
    while True:
        typed = typer.prompt(menu, default="", show_default=False, prompt_suffix="\n> ", err=True).strip()
        key, _, rest = typed.partition(" ")
        choice, file = (keys[key.lower()], rest) if key.lower() in keys else ("ok", typed)
        if not file:
            return Answer(choice)
        if step.kind != "page":
            say("Type one of the letters shown, or just press Enter.")
            continue
        try:
            text = Path(file.strip(" '\"")).expanduser().read_text(encoding="utf-8-sig")
            return Answer(choice, tuple(split_names(text)))
        except (OSError, UnicodeError) as error:
            say(f"The names in {file} cannot be read: {error}")


def _progress_line(step: Step) -> str:
    line = f"{step.measured} of {step.target} chips measured."
    if step.errors:
        line += f" Cross-validated mean ΔE00 {step.errors[-1][1]:.2f}."
    return f"{line} More chips will not help much." if step.enough else line


def _page_map(chips: Sequence[PageChip], marked: PageChip, gamma: float) -> Text:
    """The page in coloured blocks, with the next chip between arrows."""
    page = Text()
    for row, in_row in groupby(chips, key=lambda chip: chip.row):
        page.append(f"{row:3} ")
        for chip in in_row:
            colour = Style(
                color=Color.from_rgb(*(255 * value ** (gamma / _SCREEN_GAMMA) for value in chip.rgb))
            )
            before, after = "><" if chip == marked else "  "
            page.append(before, "bold").append("██", colour).append(after, "bold")
        page.append("\n")
    return page
