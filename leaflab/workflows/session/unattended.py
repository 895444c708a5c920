"""Running a session on simulated devices from start to end."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from imaging import LeaflabError
from leaflab.workflows.session.session import Session
from leaflab.workflows.session.step import Step

if TYPE_CHECKING:
    from leaflab.workflows.calibrate import Calibrated

MOST_FAILURES_IN_A_ROW = 12


def run_unattended(session: Session, on_step: Callable[[Step], None] | None = None) -> "Calibrated":
    if session.operator is None:
        raise LeaflabError("Only a session with simulated devices can run unattended.")
    failures = 0
    while session.result is None:
        answer = session.operator.act(session.step)
        step = session.answer(answer.choice, answer.names)
        failures = failures + 1 if step.failed else 0
        if failures >= MOST_FAILURES_IN_A_ROW:
            raise LeaflabError(f"The session stopped after {failures} failures in a row. {step.notice}")
        if on_step:
            on_step(step)
    return session.result
