"""Characters set in a symbol font, whose codes mean something else in every other font."""

import re

FONTS = {
    "Symbol": dict(
        zip(
            "abcdefghijklmnpqrstuwxyzDFGLPQSWXY\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb-",
            "αβχδεφγηιϕκλμνπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ≤∞←→°±≥×•÷≠≈−",
            strict=True,
        )
    ),
    "Wingdings": dict(zip("\x6f\xa8\xfb\xfc\xfd\xfe\xdf\xe0", "☐☐✗✓☒☑←→", strict=True)),
    "Wingdings 2": dict(zip("\x4f\x50\x52\x53\x54\xa3", "✗✓☑☒☒☐", strict=True)),
}


FONTS["Symbol"] |= {same: same for same in "0123456789!#%&()+,./:;<=>?[]_{|}"}


def in_font(font: str, text: str) -> str:
    """Word draws other scripts, such as Chinese, in another font."""
    return re.sub("[!-~\xa1-\xff\uf021-\uf0ff]", lambda found: symbol(font, ord(found[0])), text)


def symbol(font: str, code: int) -> str:
    """Word writes a code either as it is, or with 0xF000 added."""
    known = FONTS.get(font, {}).get(chr(code & 0xFF))
    return known or f"[symbol {code & 0xFF} of the font {font}]"
