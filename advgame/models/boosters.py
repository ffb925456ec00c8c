"""Loading the files that XGBoost and LightGBM save, which hold no code."""

import importlib
import re
from pathlib import Path
from typing import Any

_XGBOOST_START = re.compile(rb'\s*\{\s*"learner"|\{(L\0{7}|[iU])\x07learner')
_UBJSON_END = re.compile(rb"\x07version\[.*\}\Z", re.DOTALL)
_LIGHTGBM_START = re.compile(rb"tree\r?\nversion=")


def is_booster_file(start: bytes) -> bool:
    """Whether a file that starts so is XGBoost's JSON or UBJSON, or LightGBM's text."""
    return bool(_XGBOOST_START.match(start) or _LIGHTGBM_START.match(start))


def load_booster(path: Path) -> Any:
    content = path.read_bytes()
    return (
        _load_xgboost(content.lstrip())
        if _XGBOOST_START.match(content)
        else _load_lightgbm(content)
    )


def _load_xgboost(content: bytes) -> Any:
    xgboost = _library("XGBoost")
    # From memory, XGBoost takes JSON for UBJSON unless a quote follows the first brace.
    content = re.sub(rb'\A\{\s+"', b'{"', content)
    # XGBoost reads past the end of UBJSON that is cut short. It writes its version last.
    if not content.startswith(b'{"') and not _UBJSON_END.search(content[-64:]):
        raise ValueError("this XGBoost file is cut short")
    try:
        booster = xgboost.Booster(model_file=bytearray(content))
    except (xgboost.core.XGBoostError, UnicodeDecodeError) as error:
        raise _damaged("XGBoost", error) from error
    # The scikit-learn class stops at its best round, where a bare booster goes on to the last.
    if booster.attr("scikit_learn") and booster.attr("best_iteration"):
        return booster[: booster.best_iteration + 1]
    return booster


def _load_lightgbm(content: bytes) -> Any:
    lightgbm = _library("LightGBM")
    text = content.decode().replace("\r\n", "\n")
    # LightGBM reads past the end of a file that is cut short, and its errors abort the process
    # when it has the trees' sizes to read them in parallel.
    if "\nend of trees" not in text or ("\nparameters:" in text) != ("\nend of parameters" in text):
        raise ValueError("this LightGBM file is cut short")
    try:
        return lightgbm.Booster(model_str=re.sub("\ntree_sizes=.*", "", text))
    except (lightgbm.basic.LightGBMError, ValueError) as error:
        raise _damaged("LightGBM", error) from error


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name.lower())
    except ImportError as error:
        raise ValueError(
            f"it is a model of {name}, which is not installed; run `pip install {name.lower()}`"
        ) from error


def _damaged(name: str, error: Exception) -> ValueError:
    reason = str(error).partition("\n")[0][:200]
    return ValueError(f"{name} cannot load it, so it may be damaged or cut short ({reason})")
