"""Writing results, so that a run that fails or is interrupted leaves the earlier ones as they were."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory


@dataclass
class _Drafts:
    """The finished draft of each file, and what removes the folders that hold them."""

    finished: dict[Path, Path] = field(default_factory=dict)
    folders: ExitStack = field(default_factory=ExitStack)


_open_drafts: ContextVar[_Drafts | None] = ContextVar("drafts", default=None)


@contextmanager
def together() -> Iterator[_Drafts]:
    """Hold back every `replacing` inside the block until all of it has ended well."""
    if outer := _open_drafts.get():
        yield outer
        return
    drafts = _Drafts()
    with drafts.folders:
        drafts.folders.callback(_open_drafts.reset, _open_drafts.set(drafts))
        yield drafts
        for path, draft in drafts.finished.items():
            draft.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft with the name of `path`, which takes its place only if the block ends well."""
    require_file(path)
    target = path.resolve()  # a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    with together() as drafts:
        draft = Path(drafts.folders.enter_context(TemporaryDirectory(dir=target.parent, prefix=".draft-")), path.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        drafts.finished[target] = draft


def require_file(path: Path) -> None:
    """Refuse a place where no file can be put. A command calls this before its work."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a {'folder' if path.is_dir() else 'device or a pipe'}; name a file to write")
    for parent in path.parents:
        if parent.exists() and not parent.is_dir():
            raise ValueError(f"cannot write {path}, as {parent} is not a folder")
