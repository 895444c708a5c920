from .opening import open_capture as open_capture
from .opening import open_session as open_session
from .operator import Answer as Answer
from .operator import SimulatedOperator as SimulatedOperator
from .session import Session as Session
from .step import Step as Step
from .unattended import MOST_FAILURES_IN_A_ROW as MOST_FAILURES_IN_A_ROW
from .unattended import run_unattended as run_unattended
