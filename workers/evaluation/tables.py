"""Results as a Markdown table."""

from collections.abc import Iterable, Sequence


def table(head: Sequence[object], rows: Iterable[Sequence[object]], digits: int = 2, padded: bool = True) -> str:
    def text(cell: object) -> str:
        if isinstance(cell, bool):
            return "yes" if cell else "no"
        return "" if cell is None else f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)

    cells = [list(map(text, row)) for row in (head, *rows)]
    widths = [max(map(len, column)) if padded else 0 for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * max(3, width) for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths, strict=False)) + " |" for row in cells)
