"""The photos that a manifest's crops were made from, if SOURCE still has them."""

from wellframed.errors import PhotoError, WellframedError
from wellframed.manifest.schema import checksum_of
from wellframed.settings import CropSettings
from wellframed.sources import Source, open_source
from wellframed.storage import NotFound, StorageError, Unavailable


class Originals:
    def __init__(self, address: str, settings: CropSettings) -> None:
        self.problem: str | None = None  # why SOURCE as a whole cannot be read
        self.source: Source | None = None
        try:
            self.source = open_source(address, settings)
        except WellframedError as error:
            self.problem = str(error)

    def read(self, key: str, checksum: str) -> bytes:
        """Raises PhotoError, in words for the page."""
        if self.source is None or self.problem:
            raise PhotoError("The original is out of reach.")
        try:
            data = self.source.read(key)
        except NotFound:
            raise PhotoError("The original is gone.") from None
        except StorageError as error:
            if isinstance(error, Unavailable):  # every other photo would wait as long
                self.problem = str(error)
            raise PhotoError(f"The original is out of reach: {error}") from error
        if checksum_of(data) != checksum:
            raise PhotoError("The original has changed since these crops were made.")
        return data
