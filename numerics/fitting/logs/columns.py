"""Telling which column of a log is which, and reading the numbers in it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from numerics.io.numerals import not_a_number

if TYPE_CHECKING:
    import pandas as pd

# The first spelling that a table has is the one used.
SPELLINGS = {
    "step": "global_step step steps iter iters iteration iterations iter_num it update updates num_updates s",
    "tokens": "tokens tokens_seen seen_tokens total_tokens num_tokens n_tokens num_input_tokens_seen consumed_tokens",
    "flops": "flops flop total_flops compute",
    "epoch": "epoch epochs",
    "tokens_per_step": "tokens_per_step tokens_per_iter tokens_per_batch batch_tokens",
    "params": "params parameters n_params num_params num_parameters param_count model_size model_params width n",
    "unique_tokens": "unique_tokens unique_data data data_size dataset_size dataset_tokens p",
    "members": "members ensemble ensemble_size n_members num_members n_models num_models e",
    "strategy": "strategy strat ensemble_strategy",
    "run": "run run_id run_name name experiment",
    "seed": "seed",
}
CLOCKS = ("step", "tokens", "flops", "epoch")
NAMES = ("strategy", "run", "seed")
KNOWN_FORMS = "give a table with a header, JSON Lines, a trainer_state.json, or lines like 'step 100: val loss 2.5'"
HELD_OUT = re.compile(r"(^|_)(val|valid|validation|eval|evaluation|evaluating|test|dev|held_?out)(_|loss|$)")
TIME = re.compile(r"time|(^|_)(date|elapsed|seconds|minutes|hours)(_|$)")
_PREFIX = re.compile(r"^(train|trainer|training|progress|throughput|metrics)_")
# These stand in only if nothing else counts: the symbols of Chinchilla's law, and W&B's count of calls to `log`.
_LAST_RESORT = {"D": "tokens", "C": "flops", "_step": "step"}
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
    held_out = [name for name in losses if HELD_OUT.search(plain(name))]
    held_out = [name for name in held_out if "best" not in plain(name).split("_")] or held_out
    if len(held_out) == 1:
        return held_out[0]
    if held_out:
        raise ValueError(f"the loss column is ambiguous; choose with `loss` from {listed(held_out)}")
    bare = [name for name in losses or table if plain(name) in ("loss", "value")]
    if bare and len(losses) <= 1 and not is_trainer:
        return bare[0]
    if losses and all("train" in plain(name) or (plain(name) == "loss" and is_trainer) for name in losses):
        raise ValueError(
            f"there is only a train loss, which cannot show overfitting; "
            f"to fit it all the same, choose with `loss` from {listed(losses)}"
        )
    if not losses and not any(map(clock_role, table)):
        raise ValueError(
            f"this is in no known form, as nothing in it is named as a loss or a step; {KNOWN_FORMS}, "
            f"or choose with `loss` and `columns` from {listed(table)}"
        )
    raise ValueError(f"no column is clearly a validation loss; choose with `loss` from {listed(losses or table)}")


def loss_caveat(name: object) -> str | None:
    if "train" in plain(name):
        return f"{name!r} is a train loss, which cannot show overfitting"
    if plain(name) in ("loss", "value"):
        return f"{name!r} is taken to be a validation loss; a train loss cannot show overfitting"
    return None


def _spelling(name: object, role: str) -> str:
    return _PREFIX.sub("", plain(name)) if role in CLOCKS else plain(name)


def clock_role(name: object) -> str | None:
    """Which of the CLOCKS a name spells, if any."""
    return next((role for role in CLOCKS if _spelling(name, role) in SPELLINGS[role].split()), None)


def _holds_numbers(column: "pd.Series") -> bool:
    return column.dtype.kind in "iuf" or any(re.match(r"\W*\d", str(cell)) for cell in column.dropna().unique())


def assign(table: "pd.DataFrame", chosen: Mapping[str, str], is_trainer: bool, axis: str | None) -> dict[str, Any]:
    """The column for each role that the table fills, on the rows that have a loss."""
    roles = {role: find(table, name) for role, name in chosen.items()}
    loss = roles.pop("loss") if "loss" in roles else _loss(table, is_trainer)
    rows = table[table[loss].notna()] if table[loss].notna().any() else table
    usable = [name for name in table if name != loss and rows[name].notna().any()]
    # W&B's default axis, "Step", is its `_step`. Any other axis was chosen as the count of training.
    if axis not in (None, "Step", *roles.values()) and not TIME.search(plain(axis)):
        roles.setdefault(clock_role(axis) or "step", axis)
    last_resort = _LAST_RESORT | ({"Step": "step"} if axis == "Step" else {})
    for role, spellings in SPELLINGS.items():
        free = [name for name in usable if name not in roles.values() and name not in last_resort]
        matches = [name for spelling in spellings.split() for name in free if _spelling(name, role) == spelling]
        if matches := [name for name in matches if role in NAMES or _holds_numbers(rows[name])]:
            roles.setdefault(role, matches[0])
    for name, role in last_resort.items():
        if name in usable and name not in roles.values() and not roles.keys() & CLOCKS:
            roles[role] = name
    return roles | {"loss": loss}


def labels(column: "pd.Series") -> "pd.Series":
    """A column of names, in which those that differ only in case, spacing or a last full stop share one spelling."""
    cells = column.astype(object).where(column.notna(), "")
    names = {cell: str(cell).removesuffix(".0") for cell in cells.unique()}
    first: dict[str, str] = {}
    return cells.map({cell: first.setdefault(label_key(name), name) for cell, name in names.items()})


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
