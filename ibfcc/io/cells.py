"""A table of text cells, held as one string a row: a string a cell takes ten times the memory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

SEPARATOR = "\x1f"  # ASCII's unit separator
_SAMPLE_ROWS, _FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 20, 100_000


def pack(cells: list[str]) -> str:
    """A row, without the space around its cells."""
    row = SEPARATOR.join(map(str.strip, cells))
    if row.count(SEPARATOR) < max(len(cells), 1):
        return row
    return pack([cell.replace(SEPARATOR, " ") for cell in cells])


def unpack(row: str) -> list[str]:
    return row.split(SEPARATOR)


@dataclass
class Table:
    places: dict[str, int]  # each column's name and position
    width: int
    rows: list[str]
    row_numbers: list[int]  # where each row stands in the file, from 1
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)

    def column(self, name: str) -> Iterator[str]:
        place = self.places[name]
        if 2 * place < self.width:
            return (row.split(SEPARATOR, place + 1)[place] for row in self.rows)
        return (row.rsplit(SEPARATOR, self.width - place)[1] for row in self.rows)

    def blocks(self, names: list[str]) -> Iterator[tuple[slice, dict[str, list[str]]]]:
        """Many columns at once, in runs of rows that are short enough to stay in the cache."""
        size = max(256, 50_000 // self.width)
        for start in range(0, len(self.rows), size):
            run = slice(start, start + size)
            yield run, self._columns(self.rows[run], names)

    @property
    def sample_step(self) -> int:
        size = min(max(_SAMPLE_CELLS // self.width, _FEWEST_SAMPLE_ROWS), _SAMPLE_ROWS)
        return len(self.rows) // size + 1

    def samples(self, gaps: frozenset[str]) -> dict[str, Counter[str]]:
        """For each column, some filled cells from all along it. Only an empty one has none."""

        def tally(cells: list[str]) -> Counter[str]:
            return Counter({c: n for c, n in Counter(cells).items() if c[:40].lower() not in gaps})

        spread = self._columns(self.rows[:: self.sample_step], self.places)
        samples = {name: tally(cells) for name, cells in spread.items()}
        if missed := [name for name, sample in samples.items() if not sample]:
            for _, block in self.blocks(missed):
                samples |= {name: samples[name] or tally(cells) for name, cells in block.items()}
        return samples

    def _columns(self, rows: list[str], names: Iterable[str]) -> dict[str, list[str]]:
        cells = unpack(SEPARATOR.join(rows))
        return {name: cells[self.places[name] :: self.width] for name in names}
