"""Errors whose message is written for the user."""


class WellframedError(ValueError):
    """Bad input. The commands print the message as one line and exit with status 2."""


class PhotoError(WellframedError):
    """One photo cannot be used. The job records the message in that photo's rows and goes on."""
