"""The one kind of error that is the user's to mend, and where in their own code one arose."""

import traceback


class InputError(ValueError):
    """A file, a setting or an argument cannot be used.

    The message names the file, the cause and the fix. The command line prints it without a
    traceback and exits with status 2.
    """


def failing_line(error: BaseException, file: str) -> int | None:
    """Return the last line of a Python `file` that led to `error`, if any did.

    Parameters
    ----------
    error : BaseException
    file : str
        Its path, as it was given to Python.

    Returns
    -------
    int or None
    """
    if isinstance(error, SyntaxError) and error.filename == file:
        return error.lineno
    steps = traceback.extract_tb(error.__traceback__)
    return next((step.lineno for step in reversed(steps) if step.filename == file), None)
