"""Time and memory of `read_dataset` at two sizes, a factor of ten apart.

python -m benchmarks.reading [ROWS]
"""

import io
import resource
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from advgame.files import read_dataset
from advgame.synthetic import synthetic_claims, synthetic_mail

ENVELOPE = "From a@example.org Sat Jan  3 01:05:34 1996\n"


def mail(rows: int) -> pd.DataFrame:
    texts, is_spam = synthetic_mail()
    return pd.DataFrame(
        {
            "label": np.resize(np.where(is_spam, "spam", "ham"), rows),
            "text": [f"{texts[n % len(texts)]} {n}" for n in range(rows)],
        }
    )


def table_csv(folder: Path, rows: int) -> Path:
    claims, is_fraud = synthetic_claims(rows)
    claims.assign(is_fraud=is_fraud).to_csv(path := folder / "claims.csv", index=False)
    return path


def text_csv(folder: Path, rows: int) -> Path:
    mail(rows).to_csv(path := folder / "mail.csv", index=False)
    return path


def mbox(folder: Path, rows: int) -> Path:
    for label, texts in mail(rows).groupby("label").text:
        messages = (f"{ENVELOPE}To: b@example.org\nSubject: hi\n\n{text}\n\n" for text in texts)
        (folder / f"{label}.mbox").write_text("".join(messages))
    return folder


def tar_gz(folder: Path, rows: int) -> Path:
    path = folder / "mail.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=1, format=tarfile.USTAR_FORMAT) as archive:
        for n, label, text in mail(rows).itertuples():
            member = tarfile.TarInfo(f"{label}/{n}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(path: Path) -> tuple[int, float, float]:
    start = time.process_time()
    rows = len(read_dataset(path))
    return rows, time.process_time() - start, peak_megabytes()


def main(rows: int = 200_000) -> None:
    print(f"{'input':<10}{'rows':>10}{'CPU s':>8}{'peak MB':>9}")
    # Writing and reading each get a fresh process, so that the peak is the reader's own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for write in (table_csv, text_csv, mbox, tar_gz):
            for size in (rows // 10, rows):
                with tempfile.TemporaryDirectory() as folder:
                    path = pool.submit(write, Path(folder), size).result()
                    read, seconds, peak = pool.submit(measure, path).result()
                print(f"{write.__name__:<10}{read:>10}{seconds:>8.1f}{peak:>9.0f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
