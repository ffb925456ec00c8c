"""Reading mail and tables as people have them, splitting them, and writing results safely."""

from advgame.core.splits import fold_rows, split_rows
from advgame.files.dataset import Dataset
from advgame.files.escaping import escape_terminal
from advgame.files.layout import Layout
from advgame.files.names import find_column
from advgame.files.reading import Unlabelled, read_dataset, read_instances, read_table
from advgame.files.writing import csv_text, write_atomically, write_csv

__all__ = [
    "Dataset",
    "Layout",
    "Unlabelled",
    "csv_text",
    "escape_terminal",
    "find_column",
    "fold_rows",
    "read_dataset",
    "read_instances",
    "read_table",
    "split_rows",
    "write_atomically",
    "write_csv",
]
