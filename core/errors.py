"""The one kind of error that is the user's to mend."""


class InputError(ValueError):
    """A file, a setting or an argument cannot be used.

    The message names the file, the cause and the fix. The command line prints it without a
    traceback and exits with status 2.
    """
