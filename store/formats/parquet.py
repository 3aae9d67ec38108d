"""Parquet tables."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet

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

    try:
        with path.open("rb") as content:
            file = ParquetFile(content)
            columns = [c for c in file.schema_arrow if not pa.types.is_nested(c.type)]
            table = file.read([c.name for c in columns if not pa.types.is_binary(c.type)])
    except pa.ArrowException as error:
        raise InputError(f"{path.name} cannot be read as Parquet: {error}") from error
    yield path.name, table.column_names
    cells = zip(*(column.to_pylist() for column in table.columns), strict=True)
    for number, row in enumerate(cells, start=1):
        yield f"{path.name}, row {number}", ["" if cell is None else str(cell) for cell in row]
