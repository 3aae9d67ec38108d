"""Parquet tables."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.formats.limits import CELL_BYTES, Allowance

GROUP = 50_000


def write_parquet(out: Path, data: DataSet) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {name: pa.float64() if name == "confidence" else pa.string() for name in data.header}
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
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    allowance, number = Allowance(path), 0
    try:
        with path.open("rb") as content:
            file = ParquetFile(content)
            names = [column.name for column in file.schema_arrow if _is_text(column.type)]
            yield path.name, names
            allowance.spend(file.metadata.num_rows * len(names) * CELL_BYTES)
            chunks = _chunks(file.metadata, names)
            allowance.spend(sum(chunk.total_uncompressed_size for chunk in chunks))
            # A text that is stored once can stand in every row. Read as a dictionary it stays
            # one; in a delta encoding it cannot be read so, and few rows are taken at a time.
            deltas = [c for c in chunks if any("_BYTE_ARRAY" in name for name in c.encodings)]
            widest_row = sum(chunk.total_uncompressed_size for chunk in deltas)
            as_dictionaries = list(set(names) - {chunk.path_in_schema for chunk in deltas})
            file = ParquetFile(content, read_dictionary=as_dictionaries)
            size = int(np.clip(allowance.limit // (widest_row + 1), 1, GROUP))
            for batch in file.iter_batches(size, columns=names):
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


def _chunks(metadata: Any, names: Sequence[str]) -> list[Any]:
    groups, wanted = map(metadata.row_group, range(metadata.num_row_groups)), set(names)
    chunks = (group.column(place) for group in groups for place in range(group.num_columns))
    return [chunk for chunk in chunks if chunk.path_in_schema in wanted]


def _texts(column: Any) -> list[str]:
    if hasattr(column, "dictionary"):
        words = _texts(column.dictionary)
        return ["" if index is None else words[index] for index in column.indices.to_pylist()]
    return ["" if cell is None else str(cell) for cell in column.to_pylist()]
