"""A file's text: unpacked if it is compressed, and decoded."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pyarrow as pa

from ppsom.errors import InputError
from ppsom.tables import limits
from ppsom.tables.formats import unread
from ppsom.tables.lines import Bytes, first_lines, survey
from ppsom.tables.texts import is_utf8

# Its warning about undecodable bytes would stand beside our own message.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_OPENERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd"),
}
_ZIP = b"PK\x03\x04"
_DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


@attrs.frozen
class TextFile:
    """`text` is UTF-8. `head` is its first lines, each with a line feed at its end."""

    origin: str
    text: Bytes
    head: bytes
    suffix: str  # of the file inside, if this one is compressed
    assumed: str | None  # the encoding, if it is not UTF-8 and neither the user nor the file has named it


def read_text(path: Path, encoding: str | None) -> TextFile:
    try:
        # numpy asks for large pages, and so reads a file several times as fast. It cannot read a pipe.
        data, inner = _unpacked(np.fromfile(path, np.uint8).data if path.is_file() else path.read_bytes(), path)
    except _DAMAGED as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise InputError(f"{path} is compressed, and cannot be unpacked: {error}") from error
    suffix = inner.suffix.lower()
    unread.refuse(data, suffix, str(path))
    text, assumed = _decode(data, encoding, path)
    if not (codes := np.frombuffer(text, np.uint8)).min(initial=1):
        line = survey(text[: codes.argmin()]).lines + 1
        raise InputError(
            f"{path}, line {line} holds a NUL byte, which is no text. Remove it, or if the file is UTF-16 without"
            ' a byte-order mark, set encoding = "utf-16-le"'
        )
    return TextFile(str(path), text, first_lines(text), suffix, assumed)


def _unpacked(data: Bytes, path: Path) -> tuple[Bytes, Path]:
    """Return what a compressed file holds, and its name. Any other file is returned as it is."""
    opener = next((opener for start, opener in _OPENERS.items() if data[: len(start)] == start), None)
    if opener:
        stream, inner = opener(io.BytesIO(data)), Path(path.stem)
    elif data[: len(_ZIP)] == _ZIP:
        archive = zipfile.ZipFile(io.BytesIO(data))
        stream, inner = archive.open(name := _only_member(archive, path)), Path(name)
    else:
        return data, path
    most = min(limits.FILE_BYTES, max(limits.UNPACKED_BYTES, limits.EXPANSION * len(data)))
    unpacked = io.BytesIO()
    with stream:
        while piece := stream.read(1 << 20):
            unpacked.write(piece)
            if unpacked.tell() > most:
                raise InputError(
                    f"{path} unpacks to over {most:,} bytes, the limit for its size. If it is a table of at most"
                    f" {limits.FILE_BYTES:,} bytes, unpack it first"
                )
    return unpacked.getvalue(), inner


def _only_member(archive: zipfile.ZipFile, path: Path) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if "xl/workbook.xml" in names or "mimetype" in names:
        raise InputError(f"{path} is a workbook under another name. End its name in .xlsx, or in .ods if it is one")
    if len(names) != 1:
        raise InputError(f"{path} is a zip archive of {len(names):,} files. Unpack it, and name the one that you want")
    return names[0]


def _decode(data: Bytes, encoding: str | None, path: Path) -> tuple[Bytes, str | None]:
    """Decode as the user says, or else by byte-order mark, as UTF-8 or as Windows-1252."""
    if not encoding and is_utf8(data):
        return data[3:] if data[:3] == codecs.BOM_UTF8 else data, None
    from bs4.dammit import UnicodeDammit  # slow to import

    try:
        stated = [codecs.lookup(encoding).name] if encoding else []
    except LookupError:
        raise InputError(f'{path}: encoding {encoding!r} is unknown; "cp1250" is an example') from None
    usual = ["utf-8", "cp1252"]
    found = UnicodeDammit(bytes(data), known_definite_encodings=stated, user_encodings=usual)
    accepted = [*(stated or usual), found.detector.sniffed_encoding]
    if data and (found.original_encoding not in accepted or found.contains_replacement_characters):
        raise InputError(
            f"{path} is not text in {encoding or 'UTF-8 or Windows-1252'}. Save it as CSV in UTF-8, or name its"
            ' encoding, as in encoding = "cp1250"'
        )
    assumed = "Windows-1252" if found.original_encoding == "cp1252" and not stated else None
    return (found.unicode_markup or "").encode(), assumed
