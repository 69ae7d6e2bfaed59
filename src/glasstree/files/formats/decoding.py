"""From a file's bytes to UTF-8, which the parsers read."""

import codecs
import shutil
from pathlib import Path

from glasstree.errors import GlasstreeError
from glasstree.files.formats.byte_scans import first_beyond_ascii
from glasstree.files.notes import Doubt
from glasstree.files.options import ReadOptions

# Left to choose among all encodings, the detector mistakes cp1252 for rare ones.
_PLAUSIBLE = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251"]
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_BLOCK = 1 << 18


def as_utf8(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> tuple[Path, str]:
    """The file itself, or a copy in `scratch`, in UTF-8 and with a line feed ending each line;
    and the encoding that it had.
    """
    with path.open("rb") as file:
        head = file.read(_BLOCK)
    name = codecs.lookup(options.encoding or _encoding(path, head, options.kept.encoding)).name
    if not options.encoding and name not in ("utf-8", options.kept.encoding):
        note = f"Read the text as {name}. If letters look wrong, pass --encoding."
        notes.append(note if name.startswith("utf") else Doubt(note))
    if name != "utf-8" or head.count(b"\r") > head.count(b"\r\n"):
        copy = scratch / "utf-8"
        with path.open(encoding=name) as old, copy.open("w", encoding="utf-8", newline="") as new:
            shutil.copyfileobj(old, new)
        path = copy
    return path, name


def _encoding(path: Path, head: bytes, kept: str | None) -> str:
    sample = head if b"\0" in head else _lines_beyond_ascii(path)
    # A byte-order mark or valid UTF-8 overrules the model's encoding.
    if kept and not head.startswith(_MARKS) and _fits(sample, kept) and not _fits(sample, "utf-8"):
        return kept
    if sample.isascii():
        return "utf-8"
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_PLAUSIBLE, threshold=10, enable_fallback=False)
    if not matches:
        raise GlasstreeError("It is not text in a common encoding. If it is text, pass --encoding.")
    # Other encodings are almost never valid UTF-8 by chance, so UTF-8 wins.
    return min(
        matches, key=lambda m: (m.encoding != "utf_8", m.chaos, _PLAUSIBLE.index(m.encoding))
    ).encoding


def _fits(sample: bytes, encoding: str) -> bool:
    if (b"\0" in sample) != (b"\0" in "a".encode(encoding)):
        return False
    try:
        codecs.getincrementaldecoder(encoding)().decode(sample)
    except UnicodeError:
        return False
    return True


def _lines_beyond_ascii(path: Path) -> bytes:
    """The first lines that say anything about the encoding, however far into the file."""
    if (start := first_beyond_ascii(path)) is None:
        return b""
    with path.open("rb") as file:
        file.seek(start - start % _BLOCK)
        lines = (file.read(_BLOCK) + file.readline()).splitlines(keepends=True)
    return b"".join(line for line in lines if not line.isascii())
