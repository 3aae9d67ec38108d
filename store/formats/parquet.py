"""Parquet tables."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile, ParquetWriter

from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.formats.limits import CELL_BYTES, Allowance

GROUP = 50_000


def write_parquet(out: Path, data: DataSet) -> None:
    types = {name: pa.float64() if name in data.numbers else pa.string() for name in data.header}
    schema, records = pa.schema(types), data.records()
    if data.embeddings is not None:
        types["embedding"] = pa.list_(pa.float32(), data.embeddings.shape[1])
    with out.open("wb") as file, ParquetWriter(file, pa.schema(types)) as writer:
        for at in range(0, len(data.rows), GROUP):
            table = pa.Table.from_pylist(list(islice(records, GROUP)), schema)
            if data.embeddings is not None:
                values = pa.array(data.embeddings[at : at + GROUP].astype("f4").ravel())
                column = pa.FixedSizeListArray.from_arrays(values, type=types["embedding"])
                table = table.append_column("embedding", column)
            writer.write_table(table)


def rows(path: Path) -> Iterator[tuple[str, Sequence[str]]]:
    """The header, then each row as text. Columns of lists and of bytes are left out."""
    allowance, number = Allowance(path), 0
    try:
        with path.open("rb") as content:
            file = ParquetFile(content)
            names = [column.name for column in file.schema_arrow if _is_text(column.type)]
            yield path.name, names
            allowance.spend(file.metadata.num_rows * len(names) * CELL_BYTES)
            compact = ParquetFile(content, read_dictionary=names)
            for batch in _batches(file, compact, names, allowance):
                for row in zip(*map(_texts, batch.columns), strict=True):
                    allowance.spend(sum(map(len, row)))
                    yield f"{path.name}, row {(number := number + 1)}", row
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, LookupError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path.name} cannot be read as Parquet: {reason}") from error


def _is_text(kind: Any) -> bool:
    return not kind.num_fields and not any(word in str(kind) for word in ("binary", "extension"))


def _batches(file: Any, compact: Any, names: list[str], allowance: Allowance) -> Iterator[Any]:
    """A text that is stored once can stand in every row. In the `compact` reader it stays one."""
    for group in range(file.num_row_groups):
        # Not by column: pyarrow ends the process when asked about a damaged one.
        size = file.metadata.row_group(group).total_byte_size
        allowance.check(size)
        try:
            batches = compact.read_row_group(group, names).to_batches(GROUP)
        except OSError:
            # Text in a delta encoding cannot be read so, and then few rows are taken at a time.
            count = int(np.clip(allowance.limit // max(size, 1), 1, GROUP))
            batches = file.iter_batches(count, [group], names)
        yield from batches


def _texts(column: Any) -> list[str]:
    if hasattr(column, "dictionary"):
        used = column.indices.unique()
        words = dict(zip(used.to_pylist(), _texts(column.dictionary.take(used)), strict=True))
        return [words[index] for index in column.indices.to_pylist()]
    return ["" if cell is None else str(cell) for cell in column.to_pylist()]
