"""A process that dies between two changes to its store."""

import threading
from contextlib import contextmanager

import pytest


class Killed(BaseException):
    pass


@contextmanager
def dying(store, should_die):
    """From the first change for which `should_die(what)` holds, the store takes no more."""
    dead = threading.Event()

    def mortal(method):
        def change(self, what, *arguments, **keywords):
            what = what if isinstance(what, str) else list(what)
            if dead.is_set() or (what and should_die(what)):
                dead.set()
                raise Killed
            return method(self, what, *arguments, **keywords)

        return change

    with pytest.MonkeyPatch.context() as patch:
        for name in ("write", "swap", "delete"):
            patch.setattr(type(store), name, mortal(getattr(type(store), name)))
        yield
