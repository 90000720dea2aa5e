"""A query's rows as text, JSON, CSV or Parquet."""

from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from skillstream.errors import UsageError
from skillstream.ops.answers import BOM, csv_lines, write_whole
from skillstream.ops.printing import as_json, table

SUFFIXES = (".csv", ".json", ".parquet")


def rows_of(found: pa.Table) -> list[dict[str, Any]]:
    try:
        columns = [[_plain(each) for each in column.to_pylist()] for column in found.columns]
    except (OverflowError, ValueError) as error:
        raise UsageError(f"A value does not fit its Python type: {error}. Cast it to VARCHAR.") from None
    return [dict(zip(found.column_names, row, strict=True)) for row in zip(*columns, strict=True)]


def text_of(found: pa.Table) -> str:
    return f"{table(_cells(found))}\n({len(found):,} row{'s' * (len(found) != 1)})"


def csv_of(found: pa.Table) -> str:
    return csv_lines(_cells(found))


def write_rows(found: pa.Table, path: Path) -> None:
    match path.suffix.lower():
        case ".csv":
            data = (BOM + csv_of(found)).encode()
        case ".json":
            data = f"{as_json(rows_of(found))}\n".encode()
        case _:
            data = _parquet(found)
    write_whole(path, data)


def _parquet(found: pa.Table) -> Any:
    for at, column in enumerate(found.columns):
        if pa.types.is_interval(column.type):
            durations = pa.array(map(_plain, column.to_pylist()), pa.duration("us"))
            found = found.set_column(at, found.column_names[at], durations)
    try:
        pq.write_table(found, sink := pa.BufferOutputStream(), compression="zstd")
    except pa.ArrowNotImplementedError as error:
        raise UsageError(f"Parquet cannot hold one of the columns. Cast it to VARCHAR. {error}") from None
    return sink.getvalue()


def _plain(value: Any) -> Any:
    """DuckDB gives even a sum of integers as a decimal, which JSON would quote. Its month has 30 days too."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, pa.MonthDayNano):
        return timedelta(days=30 * value.months + value.days, microseconds=value.nanoseconds // 1000)
    return value


def _cells(found: pa.Table) -> list[list[str]]:
    return [found.column_names, *([_cell(value) for value in row.values()] for row in rows_of(found))]


def _cell(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return msgspec.json.encode(value).decode()
    return "" if value is None else str(value)
