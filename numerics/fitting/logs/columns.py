"""Telling which column of a log is which, and reading the numbers in it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from numerics.io.numerals import not_a_number

if TYPE_CHECKING:
    import pandas as pd

# The first spelling that a table has is the one used.
_STEPS = "global_step trainer_global_step train_global_step step steps iter iteration iterations updates s"
_TOKENS = "tokens tokens_seen seen_tokens train_tokens training_tokens total_tokens num_tokens num_input_tokens_seen"
SPELLINGS = {
    "step": _STEPS,
    "tokens": _TOKENS,
    "epoch": "epoch epochs train_epoch",
    "params": "params parameters n_params num_params num_parameters param_count model_size model_params width n",
    "unique_tokens": "unique_tokens unique_data data data_size dataset_size dataset_tokens p",
    "members": "members ensemble ensemble_size n_members num_members n_models num_models e",
    "strategy": "strategy strat ensemble_strategy",
    "run": "run run_id run_name name experiment",
    "seed": "seed",
}
CLOCKS = ("step", "tokens", "epoch")
_HELD_OUT = re.compile(r"(^|_)(val|valid|validation|eval|evaluation|test|dev|held_?out)(_|loss|$)")
_SUFFIXES = {"k": 1e3, "m": 1e6, "b": 1e9, "g": 1e9, "t": 1e12}


def plain(name: object) -> str:
    """A name without its case and punctuation: 'Val Loss', 'valLoss' and 'val/loss' are all val_loss."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", str(name))).strip("_").lower()


def listed(names: Iterable[object]) -> str:
    words = [repr(name) for name in names]
    return ", ".join(words[:20]) + (", …" if len(words) > 20 else "")


def find(table: "pd.DataFrame", name: str) -> Any:
    """The column that the user means by `name`."""
    matches = [column for column in table if str(column) == name] or [c for c in table if plain(c) == plain(name)]
    if len(matches) != 1:
        raise ValueError(f"no column is named {name!r}; the columns are {listed(table)}")
    return matches[0]


def _loss(table: "pd.DataFrame", is_trainer: bool) -> Any:
    losses = [name for name in table if re.search(r"loss(_|$)|(^|_)(nll|bpb|cross_entropy)$", plain(name))]
    held_out = [name for name in losses if _HELD_OUT.search(plain(name))]
    if len(held_out) == 1:
        return held_out[0]
    if held_out:
        raise ValueError(f"the loss column is ambiguous; choose with --loss from {listed(held_out)}")
    bare = [name for name in losses or table if plain(name) in ("loss", "value")]
    if bare and len(losses) <= 1 and not is_trainer:
        return bare[0]
    if losses and all("train" in plain(name) or (plain(name) == "loss" and is_trainer) for name in losses):
        raise ValueError(
            f"there is only a train loss, which cannot show overfitting; "
            f"to fit it all the same, choose with --loss from {listed(losses)}"
        )
    raise ValueError(f"no column is clearly a validation loss; choose with --loss from {listed(losses or table)}")


def loss_caveat(name: object) -> str | None:
    if "train" in plain(name):
        return f"{name!r} is a train loss, which cannot show overfitting"
    if plain(name) in ("loss", "value"):
        return f"{name!r} is taken to be a validation loss; a train loss cannot show overfitting"
    return None


def assign(table: "pd.DataFrame", chosen: Mapping[str, str], is_trainer: bool) -> dict[str, Any]:
    """The column for each role that the table fills. Only one of the CLOCKS is kept."""
    roles = {role: find(table, name) for role, name in chosen.items()}
    for role, spellings in SPELLINGS.items():
        if role in roles or (role in CLOCKS and roles.keys() & CLOCKS):
            continue
        usable = [name for name in table if name not in roles.values() and table[name].notna().any()]
        matches = [name for spelling in spellings.split() for name in usable if plain(name) == spelling]
        if matches:
            roles[role] = matches[0]
    if len(roles.keys() & CLOCKS) != 1:
        raise ValueError(
            f"one column must count steps, tokens or epochs; name it with --column step=NAME, from {listed(table)}"
        )
    if "loss" not in roles:
        roles["loss"] = _loss(table, is_trainer)
    return roles


def labels(column: "pd.Series") -> "pd.Series":
    """A column of names, in which those that differ only in case, spacing or a last full stop share one spelling."""
    names = column.astype(object).where(column.notna(), "").map(lambda name: str(name).removesuffix(".0"))
    first: dict[str, str] = {}
    return names.map({name: first.setdefault(label_key(name), name) for name in names.unique()})


def label_key(name: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).rstrip(".")


def size(text: object) -> float:
    """A number that may end in k, M, B, G or T.

    >>> size("10M"), size("1e7"), size("2.5 b")
    (10000000.0, 10000000.0, 2500000000.0)
    """
    word = str(text).strip().lower()
    try:
        # Rounding makes 1.1M the very same size as 1100000.
        return float(f"{float(word[:-1]) * _SUFFIXES[word[-1]]:.15g}") if word[-1:] in _SUFFIXES else float(word)
    except ValueError:
        raise ValueError(not_a_number(text)) from None


def numbers(column: "pd.Series") -> "pd.Series":
    """A column as floats, with NaN where it is empty."""
    if column.dtype.kind in "iuf":
        return column.astype(float)
    sizes = {}
    for line, cell in column.dropna().drop_duplicates().items():
        try:
            sizes[cell] = size(cell)
        except ValueError as error:
            raise ValueError(f"line {line}, column {column.name!r}: {error}") from None
    return column.map(sizes).astype(float)
