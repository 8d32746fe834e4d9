"""Errors whose message is written for the user."""

from enum import StrEnum


class WellframedError(ValueError):
    """Bad input. The commands print the message as one line and exit with status 2."""


class PhotoError(WellframedError):
    """One photo cannot be used. The job records the message in that photo's rows and goes on."""


class TransientError(WellframedError):
    """Work on a photo failed, but not provably because of the photo."""


class ErrorKind(StrEnum):
    """The manifest's `error_kind`."""

    PHOTO = "photo"  # remembered until the photo, the settings or the decoders change
    TRANSIENT = "passing"  # tried again by the next run
