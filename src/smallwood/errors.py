"""The error and the warning that users are meant to read."""


class InputError(ValueError):
    """A fault in the config or the input data. The message names the cause; no traceback is shown."""


class QueryWarning(UserWarning):
    """Some estimates rest on implausible values. `queries` is the table of these."""

    def __init__(self, message: str, queries: object = None) -> None:
        super().__init__(message)
        self.queries = queries
