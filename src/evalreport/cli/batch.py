"""The process of a batch, which a scheduler may stop at any time."""

import signal
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

lazy from evalreport.batch import run

_STOP_SIGNALS = ("SIGTERM", "SIGHUP")
_KILLED_BY_SIGNAL = 128  # plus its number is the status that a shell reports


def run_batch_command(inputs: Sequence[str], given: Mapping[str, Any]) -> NoReturn:
    """Runs a batch, and exits with its status."""
    _clean_up_when_stopped()
    sys.exit(run(inputs, given, show_progress=True).status)


def _clean_up_when_stopped() -> None:
    """By default these signals end the process at once, which would leave its scratch folder behind."""

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a second one must not interrupt the cleaning up
        sys.exit(_KILLED_BY_SIGNAL + number)

    for name in _STOP_SIGNALS:
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)
