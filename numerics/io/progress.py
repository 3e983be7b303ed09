"""A progress bar that appears only on a terminal, and only once the work has taken a while."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, disable=None, delay=1.5)
