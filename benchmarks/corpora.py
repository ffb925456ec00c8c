"""The public data sets, read from the folder that ADVGAME_DATA names."""

import os
from functools import cache
from pathlib import Path

from advgame.files import Dataset, read_dataset


def data_folder() -> Path:
    """The folder of public data sets."""
    folder = os.environ.get("ADVGAME_DATA")
    if not folder or not Path(folder).is_dir():
        raise SystemExit("Set ADVGAME_DATA to the folder of public data sets.")
    return Path(folder)


@cache
def lingspam(version: str = "bare") -> Dataset:
    """Ling-Spam (Androutsopoulos et al., 2000), `bare` or `lemm_stop`, with its ten folds."""
    return read_dataset(data_folder() / "lingspam.tar.gz", inside=version)


@cache
def enron1() -> Dataset:
    """Enron1 (Metsis et al., 2006). File names in `sources` give the order of arrival."""
    return read_dataset(data_folder() / "enron1.tar.gz")


@cache
def spamassassin() -> Dataset:
    """The SpamAssassin public corpus: `easy_ham` and `spam`."""
    return read_dataset(data_folder() / "spamassassin.tar.gz")


@cache
def sms() -> Dataset:
    """The SMS Spam Collection (Almeida et al., 2011)."""
    return read_dataset(data_folder() / "sms" / "SMSSpamCollection")


@cache
def spambase() -> Dataset:
    """Spambase (Hopkins et al., 1999): 57 numeric columns, `column_1` to `column_57`."""
    return read_dataset(data_folder() / "spambase" / "spambase.data")


@cache
def phishing() -> Dataset:
    """Phishing websites (Mohammad, Thabtah and McCluskey): 30 categorical columns."""
    return read_dataset(data_folder() / "phishing.arff", positive=-1)


@cache
def credit() -> Dataset:
    """Statlog German Credit (Hofmann): 20 columns of mixed types."""
    return read_dataset(data_folder() / "credit-g.csv")
