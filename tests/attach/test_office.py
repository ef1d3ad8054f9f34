import io
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest

from kimi_nb import KimiError, attach
from kimi_nb.attach import office

OLD = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)


def zipped(name="word/document.xml", size=10, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as file:
        file.writestr(name, bytes(size))
    return data.getvalue()


def declaring(size, data):
    """With a checksum to match, so that zipfile alone would find nothing wrong."""
    data = bytearray(data)
    entry = data.index(b"PK\x01\x02")
    struct.pack_into("<I", data, entry + 16, zlib.crc32(bytes(min(size, 100))))
    struct.pack_into("<I", data, entry + 24, size)
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (OLD + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        (OLD, "old Office format"),
        (b"", "damaged"),
        (zipped()[:-9], "damaged"),
        (zipped(method=zipfile.ZIP_BZIP2), "damaged"),
        (declaring(100, zipped(size=1_000_000)), "damaged"),
        (declaring(4_000_000_000, zipped()), "unpacks to 4,000.0 MB, past the limit of 200 MB"),
        (zipped() + b"PK\x01\x02" * 10_000, "over 10,000 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_is_refused_by_its_cause(data, cause):
    Path("a.docx").write_bytes(data)
    with pytest.raises(KimiError, match=cause):
        office.read_archive(Path("a.docx"))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        *((name, OLD, "old Office format") for name in ("a.doc", "a.XLS", "a.ppt", "a.docx")),
        ("a.pptx", zipped("ppt/presentation.xml"), "PowerPoint file.*Save it as PDF"),
        ("a.docx", zipped("ppt/presentation.xml"), "PowerPoint file"),
        ("a.docx", zipped("xl/workbook.xml"), "Rename it to end in .xlsx"),
        ("a.docx", b"%PDF-1.7", "Rename it to end in .pdf"),
        ("a.txt", b"%PDF-1.7", "Rename it to end in .pdf"),
        ("a.doc", zipped(), "Rename it to end in .docx"),
        ("a.pdf", b"\xff\xd8\xff\xe0", "Rename it to end in .jpg"),
        ("a.pdf", b"<html>Please log in</html>", "not a .pdf file"),
        ("a.docx", zipped("notes.txt"), "not a .docx file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_named(name, data, cause):
    Path(name).write_bytes(data)
    with pytest.raises(KimiError, match=cause):
        attach.file(name)


def test_text_named_xls_is_text():
    Path("a.xls").write_text("a\tb")
    assert "a\tb" in attach.file("a.xls").parts[0]["text"]


def test_the_readers_load_only_when_needed():
    code = "import sys, kimi_nb.attach; assert not {'pypdfium2', 'docx'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
