"""Writing files so that a failure leaves the earlier ones whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ibfcc.io.options import FilePath

_DRAFT = ".ibfcc-{}.part"


@contextmanager
def replacing(*paths: FilePath) -> Iterator[list[Path]]:
    """Give drafts to write, which take the places of `paths` once all of them are complete."""
    targets = [Path(path).resolve() for path in paths]
    for target in targets:
        if target.exists() and not target.is_file():
            raise ValueError(f"cannot write {target}: it is not an ordinary file")
        if not target.parent.is_dir():
            raise FileNotFoundError(f"cannot write {target}: its folder does not exist")
    drafts = [target.with_name(_DRAFT.format(secrets.token_hex(6))) for target in targets]

    def move_into_place() -> None:
        for draft, target in zip(drafts, targets, strict=True):
            if draft.exists():
                os.replace(draft, target)

    try:
        for draft, target in zip(drafts, targets, strict=True):
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as stream:
                os.fsync(stream.fileno())
        try:
            move_into_place()
        except KeyboardInterrupt:
            move_into_place()  # never leave some files old and others new
            raise
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Delete what a killed process left half written."""
    for draft in folder.glob(_DRAFT.format("[0-9a-f]" * 12)):
        draft.unlink()
