"""Zip files, opened only after their size is known to be bearable."""

import io
import zipfile
import zlib
from collections.abc import Collection

from rulefuse.data.artifacts import Files
from rulefuse.errors import InvalidInput, TooLarge

MAX_GROWTH_BYTES = 100 * 2**20
MAX_MEMBERS = 50_000


def unpack(data: bytes) -> dict[str, bytes]:
    """Its files, without the folder that holds them all and without what a desktop adds."""
    # Counted before zipfile builds an object for each.
    if data.count(b"PK\x01\x02") > MAX_MEMBERS:
        raise TooLarge(f"The zip holds more than {MAX_MEMBERS:,} files.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > len(data) + MAX_GROWTH_BYTES:
                raise TooLarge(f"Unpacked, the file would grow by more than {MAX_GROWTH_BYTES >> 20} MiB.")
            files = {member.filename.replace("\\", "/"): _read(archive, member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise InvalidInput(f"The zip is damaged or cut short: {error}.") from None
    if len(files) < len(members):
        raise InvalidInput("The zip holds two files of the same name.")
    files = {name: content for name, content in files.items() if not _is_clutter(name)}
    top = next(iter(files), "").partition("/")[0] + "/"
    if all(name.startswith(top) for name in files):
        return {name.removeprefix(top): content for name, content in files.items()}
    return files


def pack(files: Files, *, stored: Collection[str] = ()) -> bytes:
    """The same files give the same bytes, and `unpack` accepts them whatever their size."""
    compress = sum(len(files[name]) for name in files if name not in stored) <= MAX_GROWTH_BYTES
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            method = zipfile.ZIP_DEFLATED if compress and name not in stored else zipfile.ZIP_STORED
            archive.writestr(member, content, method)
    return buffer.getvalue()


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & 1:
        raise InvalidInput("The zip has a password. Save it without one.")
    # zipfile bounds the output of one step for deflate only, and only in a read of a given size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInput("The zip uses a rare compression method. Save it with the usual one, deflate.")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _is_clutter(name: str) -> bool:
    parts = name.split("/")
    return not parts[-1] or parts[-1] == ".DS_Store" or "__MACOSX" in parts or ".git" in parts
