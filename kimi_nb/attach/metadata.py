"""Image files with only the blocks that draw the picture.

Pillow could drop the rest only by compressing again, and does not see what follows the image's end.
Each function keeps what it knows, so a block that a new camera invents is dropped too. A file that
is cut short raises ValueError or IndexError.
"""

import re

_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # The others occur within a scan.
_JPEG_SCAN, _JPEG_END, _JPEG_JFIF = 0xDA, 0xD9, 0xE0
_JPEG_DRAWING = range(0xC0, 0xE0)
_JPEG_COLOUR = {0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_PNG_KEPT = {
    *(b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"bKGD", b"pHYs"),
    *(b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"sBIT", b"cICP", b"mDCV", b"cLLI"),  # Colour.
    *(b"acTL", b"fcTL", b"fdAT"),  # Animation.
}
_WEBP_KEPT = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP"}
_WEBP_HAS_EXIF_OR_XMP = 0b1100
_GIF_KEPT = (b",", b"!\xf9", b"!\xff\x0bNETSCAPE2.0")  # A frame, its timing, and looping.


def without_metadata(data: bytes, kind: str) -> bytes:
    """`kind` is jpeg, png, webp or gif. A file that has no metadata comes back the same."""
    return {"jpeg": _jpeg, "png": _png, "webp": _webp, "gif": _gif}[kind](data)


def _span(data: bytes, start: int, length: int) -> bytes:
    if start + length > len(data):
        raise ValueError("The file ends inside a block.")
    return data[start : start + length]


def _next_marker(data: bytes, start: int) -> int:
    if found := _JPEG_MARKER.search(data, start):
        return found.start()
    raise ValueError("The file has no end marker.")


def _jpeg(data: bytes) -> bytes:
    kept, at = bytearray(data[:2]), _next_marker(data, 2)
    while (marker := data[at + 1]) != _JPEG_END:
        segment = _span(data, at, 2 + int.from_bytes(data[at + 2 : at + 4]))
        body, end = segment[4:], _next_marker(data, at + len(segment))
        if marker == _JPEG_SCAN:
            kept += data[at:end]
        elif marker == _JPEG_JFIF and body.startswith(b"JFIF\0"):
            kept += b"\xff\xe0\x00\x10" + _span(body, 0, 12) + b"\0\0"  # A thumbnail of 0 × 0.
        elif marker in _JPEG_DRAWING or body.startswith(_JPEG_COLOUR.get(marker, ())):
            kept += segment
        at = end
    return bytes(kept + b"\xff\xd9")


def _png(data: bytes) -> bytes:
    kept, at, name = bytearray(data[:8]), 8, b""
    while name != b"IEND":
        chunk = _span(data, at, 12 + int.from_bytes(data[at : at + 4]))
        name = chunk[4:8]
        if name in _PNG_KEPT:
            kept += chunk
        at += len(chunk)
    return bytes(kept)


def _webp(data: bytes) -> bytes:
    body = _span(data, 8, int.from_bytes(data[4:8], "little"))
    return _riff_chunk(b"RIFF", b"WEBP" + _webp_chunks(body[4:]))


def _webp_chunks(data: bytes) -> bytes:
    kept, at = bytearray(), 0
    while at < len(data):
        name = data[at : at + 4]
        body = _span(data, at + 8, int.from_bytes(data[at + 4 : at + 8], "little"))
        at += 8 + len(body) + len(body) % 2
        if name == b"VP8X":
            body = bytes([body[0] & ~_WEBP_HAS_EXIF_OR_XMP]) + body[1:]
        elif name == b"ANMF":  # A frame has chunks of its own.
            body = body[:16] + _webp_chunks(body[16:])
        if name in _WEBP_KEPT:
            kept += _riff_chunk(name, body)
    return bytes(kept)


def _riff_chunk(name: bytes, body: bytes) -> bytes:
    return name + len(body).to_bytes(4, "little") + body + b"\0" * (len(body) % 2)


def _gif(data: bytes) -> bytes:
    at = 13 + _palette_length(data[10])
    kept = bytearray(data[:at])
    while data[at] != ord(";"):
        start = at
        if data[at] not in b",!":  # Some writers pad between blocks.
            at += 1
            continue
        at += 11 + _palette_length(data[at + 9]) if data[at] == ord(",") else 2
        while data[at]:
            at += 1 + data[at]
        at += 1
        if data.startswith(_GIF_KEPT, start):
            kept += data[start:at]
    return bytes(kept + b";")


def _palette_length(flags: int) -> int:
    return 3 * 2 ** (1 + (flags & 0b111)) if flags & 0x80 else 0
