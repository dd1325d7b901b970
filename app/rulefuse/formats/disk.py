"""The user's files and folders."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from rulefuse.errors import InvalidInput

_DATA_SUFFIXES = (".yml", ".yaml", ".md", ".json")
_RASA_PROJECT = ("data", "domain", "domain.yml", "domain.yaml", "config.yml", "config.yaml")
_RASA_SECRETS = ("credentials", "endpoints")


def read_source(path: Path) -> tuple[bytes, str]:
    """What to import, and its file name. A folder becomes a zip, so that its files are read together."""
    if not path.is_dir():
        return path.read_bytes(), os.fsencode(path.name).decode(errors="replace")
    from rulefuse.formats import archive, folder

    if (path / folder.MANIFEST).exists():
        return archive.pack(read_folder(path)), "bot.zip"
    roots = [path / name for name in _RASA_PROJECT] if (path / "data").is_dir() else [path]
    found = {
        file.relative_to(path).as_posix(): file.read_bytes()
        for file in sorted(file for root in roots for file in (root, *root.rglob("*")))
        if file.suffix.lower() in _DATA_SUFFIXES
        and file.is_file()
        and not any(part.startswith((".", *_RASA_SECRETS)) for part in file.relative_to(path).parts)
    }
    if not found:
        raise InvalidInput(f"{path} holds no Rasa project or Dialogflow agent. Name the file to read.")
    return archive.pack(found), "folder.zip"


def read_folder(path: Path) -> dict[str, bytes]:
    """A bot folder's own files. Whatever else lies there is never read, so never sent."""
    from rulefuse.formats import folder

    if not (path / folder.MANIFEST).is_file():
        raise InvalidInput(
            f"{path} is no bot folder: it has no {folder.MANIFEST}. `rulefuse pull` makes one."
        )
    names = folder.MANIFEST, folder.RULES, folder.LISTS, folder.EXAMPLES, folder.RESPONSES, folder.MESSAGES
    own = [path / name for name in (*names, folder.CONVERSATIONS)]
    if b'"models"' in own[0].read_bytes():
        own += sorted(path.glob(f"{folder.MODELS}[0-9]*/**/*"))
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in own if file.is_file()}


def check_zip_target(path: Path) -> None:
    """A bot's zip replaces only another, and so never the file that the bot was read from by mistake."""
    from rulefuse.formats import folder

    if not path.resolve().parent.is_dir():
        raise InvalidInput(f"Cannot write {path}: its folder does not exist.")
    if path.is_file() and path.stat().st_size:
        with suppress(BadZipFile), ZipFile(path) as held:
            if folder.MANIFEST in held.namelist():
                return
        raise InvalidInput(f"{path} exists, and is no bot's zip. Choose another name, or delete it first.")


def write_whole(path: Path, content: bytes) -> None:
    """An interrupted write leaves the old file as it was."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
