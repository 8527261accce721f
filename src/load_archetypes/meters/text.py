"""Delimited text, parsed by Arrow a block at a time."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import IO

import pyarrow as pa
import pyarrow.csv as arrow_csv

from load_archetypes.errors import InputError
from load_archetypes.meters import limits
from load_archetypes.meters.ahead import one_ahead
from load_archetypes.meters.containers import Member, refuse_unpacked_size
from load_archetypes.meters.headers import Row, clean_cell, find_header, find_separator, is_unit_row
from load_archetypes.meters.numbers import is_blank, is_number

BLOCK_BYTES = 24 * 2**20
HEAD_LINES = 200
_HEAD_BYTES = 2**20
_HALVED_FROM_BYTES = 4 * 2**20
_FEW_COLUMNS = 8
_NOT_TEXT = (
    "it is not {} text. If it is a table saved as text, name its encoding: --encoding cp1252 "
    "(Windows) or --encoding utf-16 (Excel's Unicode text). Otherwise give CSV, TSV, NEM12, "
    ".parquet, .xlsx, .gz or .zip files."
)


class NoReadingsError(InputError):
    """The table is empty, or is not one of readings."""


def open_text(member: Member, encoding: str | None) -> IO[str]:
    try:
        name = codecs.lookup(encoding or "utf-8").name
        "".encode(name)
    except LookupError:
        raise InputError(f"'{encoding}' is no encoding. Try --encoding cp1252.") from None
    return io.TextIOWrapper(member.open(), "utf-8-sig" if name == "utf-8" else name, newline="")


def not_text(encoding: str | None) -> InputError:
    return InputError(_NOT_TEXT.format(encoding or "UTF-8"))


def read_head(member: Member, encoding: str | None) -> list[str]:
    """The first lines, as written."""
    lines: list[str] = []
    size = 0
    try:
        with open_text(member, encoding) as text:
            while len(lines) < HEAD_LINES and (size < _HEAD_BYTES or len(lines) < 12):
                if not (line := text.readline(limits.MAX_LINE_BYTES)):
                    break
                if "\0" in line:
                    raise not_text(encoding)
                if len(line) == limits.MAX_LINE_BYTES:
                    raise InputError(f"a line is over {len(line) >> 20} MB, which is the limit.")
                lines.append(line)
                size += len(line)
    except UnicodeError:
        raise not_text(encoding) from None
    return lines


class TextTable:
    """A header, a sample of the rows under it, and all of those rows in batches."""

    def __init__(
        self, member: Member, head: list[str], encoding: str | None, dated: bool = True
    ) -> None:
        self._member, self._encoding = member, encoding
        try:
            self.separator = find_separator([line for line in head if line.strip()])
            reader = csv.reader(head, delimiter=self.separator)
            parsed = [([clean_cell(cell) for cell in row], reader.line_num) for row in reader]
        except csv.Error as error:
            raise InputError(f"it is not a table ({error}).") from None
        rows = [row for row, _ in parsed]
        if not any(map(any, rows)):
            raise NoReadingsError("it is empty.")
        header, first = find_header(rows, dated)
        self._rows = [row for row in rows[first:] if any(row)]
        if not self._rows:
            raise NoReadingsError("it has no rows of readings under its first line.")
        self._head = "".join(head[: parsed[first - 1][1]]) if first else ""
        widths = [len(row) for row in self._rows]
        self._width = max(set(widths), key=widths.count)
        self.preamble: list[Row] = rows[: first if header is None else header]
        self.header: Row = [f"column {at + 1}" for at in range(self._width)]
        self.unit_row: Row = []
        if header is not None:
            self.header = rows[header]
            self.unit_row = next(filter(is_unit_row, rows[header + 1 : first]), [])
        for row in self._rows:
            self._refuse_long_row(row)

    def sample(self, column: int) -> list[str]:
        return [row[column] if column < len(row) else "" for row in self._rows]

    def is_numeric(self, column: int) -> bool:
        """Mostly numbers, or blank."""
        cells = [cell for cell in self.sample(column)[:40] if not is_blank(cell)]
        return 2 * sum(map(is_number, cells)) >= len(cells)

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        """The given columns, as text. The next block is unpacked while this one is parsed."""
        with (
            open_text(self._member, self._encoding) as text,
            closing(one_ahead(self._blocks(text))) as blocks,
        ):
            for block in blocks:
                yield from self._parse(block, columns)

    def wide_batches(
        self, times: Sequence[int], meters: Sequence[int]
    ) -> Iterator[tuple[list[pa.Array], Sequence[int], list[pa.Array]]]:
        """Columns of time, with some of the meters' positions and their columns."""
        for batch in self.batches([*times, *meters]):
            yield batch[: len(times)], meters, batch[len(times) :]

    def _blocks(self, text: IO[str]) -> Iterator[bytes]:
        """UTF-8 blocks of whole rows."""
        stream: IO = text
        if self._encoding:
            text.read(len(self._head))
        else:
            stream = text.buffer  # type: ignore[attr-defined]
            mark = codecs.BOM_UTF8 if stream.peek(3).startswith(codecs.BOM_UTF8) else b""
            stream.read(len(mark + self._head.encode()))
        size = 0
        try:
            while part := stream.read(BLOCK_BYTES):
                rest = [stream.readline(limits.MAX_LINE_BYTES)]
                quote = '"' if self._encoding else b'"'
                quotes = (part.count(quote) if quote in part else 0) + rest[0].count(quote)
                while quotes % 2 and len(rest) < 100:  # a quoted cell runs over the line's end
                    rest.append(stream.readline(limits.MAX_LINE_BYTES))
                    quotes += rest[-1].count(quote)
                part += part[:0].join(rest)
                size += len(part)
                refuse_unpacked_size(size, self._member.most_bytes)
                yield part.encode() if self._encoding else part
        except UnicodeError:
            raise not_text(self._encoding) from None

    def _parse(self, block: bytes, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        ragged: list[str] = []

        def keep_for_later(row: arrow_csv.InvalidRow) -> str:
            ragged.append(row.text)
            return "skip"

        names = [str(at) for at in range(self._width)]
        wanted = [str(at) for at in dict.fromkeys(columns)]
        is_narrow = len(wanted) < _FEW_COLUMNS
        kind = pa.dictionary(pa.int32(), pa.string()) if is_narrow else pa.string()
        # Two halves for two threads; more would repeat the work on distinct texts.
        halves = is_narrow and len(block) > _HALVED_FROM_BYTES
        size = len(block) // (2 if halves else 1) + 1
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(use_threads=halves, block_size=size, column_names=names),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=b'"' in block,
                    invalid_row_handler=keep_for_later,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, kind),
                    include_columns=wanted,
                    include_missing_columns=True,
                ),
            )
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise not_text(self._encoding) from None
            raise InputError(f"it cannot be parsed as a table ({error}).") from None
        if last := next((line for line in ragged if block.endswith(b"\n" + line.encode())), None):
            self._refuse_cut_off(last)
        for batch in table.to_batches():
            if batch.num_rows:
                by_name = dict(zip(wanted, batch.columns, strict=True))
                yield [by_name[str(at)] for at in columns]
        if rows := [row for row in csv.reader(ragged, delimiter=self.separator) if any(row)]:
            for row in rows:
                self._refuse_long_row(row)
            yield [pa.array([row[at] if at < len(row) else "" for row in rows]) for at in columns]

    def _refuse_long_row(self, row: Row) -> None:
        if any(cell.strip() for cell in row[len(self.header) :]):
            raise InputError(
                f"the row '{self.separator.join(row)[:80]}' has {len(row)} cells under a header "
                f"of {len(self.header)}. Quote cells that hold the separator, such as decimal "
                "commas, or save it with semicolons."
            )

    def _refuse_cut_off(self, line: str) -> None:
        """A last line that begins like the data and stops short; a footer begins otherwise."""
        row = next(csv.reader([line], delimiter=self.separator), [""])
        first_cells = [_shape(cell) for cell in self.sample(0)[:20]]
        begins_alike = any(cell.startswith(_shape(clean_cell(row[0]))) for cell in first_cells)
        if line.strip() and len(row) < self._width and begins_alike:
            raise InputError(
                f"it is cut off in its last line, '{line[:60]}'. Fetch it again, or remove that."
            )


def _shape(text: str) -> str:
    return re.sub(r"\d+", "9", text)
