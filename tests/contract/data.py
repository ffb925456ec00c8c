"""Seeded data, small enough to enumerate. Each function gives rows and which are malicious."""

import numpy as np
import pandas as pd

WORDS = ("win", "cash", "cheap", "offer", "prize", "now", "notes", "agenda", "budget", "meeting")


def mail(n):
    rng = np.random.default_rng(0)
    spam = rng.random(n) < 0.6
    shares = np.linspace(5, 1, len(WORDS)) / 30
    texts = [
        " ".join(rng.choice(WORDS, rng.integers(3, 12), p=shares if bad else shares[::-1]))
        for bad in spam
    ]
    return pd.DataFrame({"text": texts}), spam


def mail_with_links(n):
    rows, spam = mail(n)
    rng = np.random.default_rng(1)
    return rows.assign(links=rng.poisson(1 + spam), worth=rng.choice([1.5, 3.0, 4.0], n)), spam


def counts(n):
    rows, spam = mail(n)
    columns = {word: [text.split().count(word) for text in rows.text] for word in WORDS}
    return pd.DataFrame(columns), spam


def codes(n):
    """Whole numbers from 0 to 5."""
    rng = np.random.default_rng(2)
    fraud = rng.random(n) < 0.6
    shares = {"a": (0.3, 0.65), "b": (0.6, 0.3), "c": (0.35, 0.6), "d": (0.3, 0.6)}
    columns = {name: rng.binomial(5, np.take(p, fraud.astype(int))) for name, p in shares.items()}
    return pd.DataFrame(columns), fraud


def measures(n):
    """Real numbers."""
    rng = np.random.default_rng(3)
    fraud = rng.random(n) < 0.6
    shifts = {"a": 1.2, "b": -1.0, "c": 0.8, "d": 1.2}
    return pd.DataFrame({k: rng.normal(v * fraud).round(2) for k, v in shifts.items()}), fraud


def claims(n):
    """A column of each type. `worth` is for rewards that differ by row."""
    rng = np.random.default_rng(4)
    fraud = rng.random(n) < 0.6

    def category(names, if_honest, if_fraud):
        return np.where(fraud, rng.choice(names, n, p=if_fraud), rng.choice(names, n, p=if_honest))

    columns = {
        "channel": category(["web", "phone", "shop"], [0.2, 0.3, 0.5], [0.55, 0.3, 0.15]),
        "region": category(["north", "south", "west"], [0.5, 0.3, 0.2], [0.2, 0.3, 0.5]),
        "vpn": rng.random(n) < np.where(fraud, 0.65, 0.3),
        "orders": rng.binomial(8, np.where(fraud, 0.3, 0.5)),
        "risk": rng.normal(1.3 * fraud).round(2),
        "worth": rng.choice([1.0, 2.5, 4.0], n),
    }
    return pd.DataFrame(columns), fraud


def claims_with_blanks(n):
    """Honest claims often leave `days` and `region` blank."""
    rows, fraud = claims(n)
    rng = np.random.default_rng(5)
    blank = rng.random((2, n)) < np.where(fraud, 0.1, 0.45)
    days = np.where(blank[0], np.nan, rng.integers(1, 31, n))
    region = pd.Series(rng.permutation(rows.region)).mask(blank[1])
    return rows.assign(days=days, region=region), fraud


def claims_by_domain(n):
    """Every common `domain` leans to fraud, so the best one is rare or new."""
    rows, fraud = claims(n)
    rng = np.random.default_rng(6)
    common = rng.choice(["a.example", "b.example"], n)
    rare = rng.choice([f"{letter}.example" for letter in "stuv"], n)
    return rows.assign(
        domain=np.where(rng.random(n) < np.where(fraud, 0.03, 0.3), rare, common)
    ), fraud


def transfers(n):
    """Whole numbers with long ranges."""
    rows, fraud = measures(n)
    return pd.DataFrame(
        {
            "bytes": (4e8 + 1e8 * rows.a).clip(0, 1e9).astype(np.int64) + np.arange(n),
            "cents": (10_000 + 2_000 * rows.b).clip(0, 20_000).astype(np.int64),
            "vpn": rows.c > 0.4,
            "risk": rows.d,
        }
    ), fraud
