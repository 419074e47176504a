"""Every failure that a user can mend. The message gives the cause, the place and the flag or edit."""


class EvalReportError(Exception):
    exit_status = 1


class InputError(EvalReportError):
    """A file or array cannot be read as it stands."""


class OutputError(EvalReportError):
    """A report cannot be made or written."""


class UsageError(EvalReportError):
    """An option is wrong, whatever the input."""

    exit_status = 2
