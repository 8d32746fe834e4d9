"""An editor at work on a `Catalogue`'s overrides."""

import itertools

from wellframed.cli import main
from wellframed.overrides.stored import read_overrides

HEADER = "key,rendition,action,x1,y1,x2,y2,checksum"


class Editor:
    def __init__(self, catalogue, folder, capsys):
        self.catalogue, self.folder, self._capsys = catalogue, folder, capsys
        self._numbers = itertools.count()

    def table(self, *lines, header=HEADER):
        file = self.folder / f"edits-{next(self._numbers)}.csv"
        file.write_text("\n".join([header, *lines, ""]), encoding="utf-8")
        return str(file)

    def command(self, *words, status=0):
        """What `wellframed overrides DEST` prints."""
        ended = main(["overrides", self.catalogue.dest.address, *map(str, words)])
        printed = self._capsys.readouterr()
        assert ended == status, printed.err
        return printed.out + printed.err

    def stored(self):
        return read_overrides(self.catalogue.dest).table.to_pylist()

    def imports(self, *lines, status=0):
        return self.command("--import", self.table(*lines), status=status)
