"""`whytree predict`."""

import sys

import whytree
from whytree.cli.options import DataFile, ModelFile


def predict(model: ModelFile, data: DataFile) -> None:
    """Write a table as CSV, with a prediction added to each row.

    Example: whytree predict penguins.json penguins.csv
    """
    import polars as pl

    predictions = whytree.load(model).predict(data)
    frame = pl.read_csv(data, infer_schema=False).with_columns(
        prediction=pl.Series(predictions.tolist())
    )
    sys.stdout.write(frame.write_csv())
