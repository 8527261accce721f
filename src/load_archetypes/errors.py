"""The errors that are part of the product's interface."""


class InputError(ValueError):
    """The user's files, options or parameters cannot be used.

    The message names the cause and the cure; the command prints it without a traceback.
    """


class DegenerateError(ValueError):
    """A recipe gives no usable clustering of these rows; the message is the recorded reason."""
