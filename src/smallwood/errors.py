"""The error that users are meant to read."""


class InputError(ValueError):
    """A fault in the config or the input data. The message names the cause; no traceback is shown."""
