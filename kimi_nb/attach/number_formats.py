"""A spreadsheet's number as its format shows it, without the padding and the colours."""

import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from .date_formats import DATE_CODE, Token, date_writer

_Writer = Callable[[float], str]
_TOKEN = re.compile(
    rf'"[^"]*"|[\\_*].|![.,/0]|\[[^\]]*\]|general|e[+-]|{DATE_CODE.pattern}|.',
    re.IGNORECASE | re.DOTALL,
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?[\d.]+)\]")
_COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "<>": "ne"}
_LOCALE = re.compile(r"\[\$([^-\]]*)(?:-([^\]]*))?\]")
_COLOUR = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|white|yellow|color *\d+)\]")
_NAMED_LOCALES = {"zh": "804", "en": "409", "x-sysdate": "f800", "x-systime": "f400"}
# What these show depends on the reader's computer, so they get the form that none can misread.
_OF_THE_SYSTEM = {0xF800: "yyyy-mm-dd", 0xF400: "h:mm:ss"}
_SIGN = re.compile("[-−－–(（]")
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)  # Not the user's, who may have changed it.


def general(number: float) -> str:
    """With the 15 digits that Excel keeps, whatever the column's width lets it show."""
    return f"{number + 0.0:.15g}".upper()


class NumberFormat:
    def __init__(self, code: str, from_1904: bool = False) -> None:
        self.code, self.is_known = code, True
        sections: list[list[str]] = [[]]
        for token in _TOKEN.findall(code):
            if token == ";":
                sections.append([])
            else:
                sections[-1].append(token)
        numeric = [each for each in sections[:3] if "@" not in each] or [["General"]]
        codes = "".join(t[0] for t in map(str.lower, numeric[0]) if DATE_CODE.fullmatch(t))
        has_day = bool(re.search("[yd]|^[ma]+$", codes))
        self.kind = "date" if has_day else "time" if codes else "number"
        self._conditions = [_CONDITION.search("".join(each)) for each in numeric]
        try:
            self._writers = [_writer(each, from_1904) for each in numeric]
        except ValueError:
            plain = {"date": "yyyy-mm-dd" + " hh:mm:ss" * ("h" in codes), "time": "[h]:mm:ss"}
            self._writers = [_writer(_TOKEN.findall(plain.get(self.kind, "General")), from_1904)]
            self._conditions, self.is_known = [None], False

    def __call__(self, number: float) -> str:
        try:
            text = self._written(number).strip()
            if number < 0 and text:
                text = self._signed(text, number)
        except (ValueError, ArithmeticError):
            return f"[shown as ####: {general(number)}]"
        return text or f"[shown as blank: {general(number)}]"

    def _signed(self, text: str, number: float) -> str:
        """A format may mark a negative only by its colour, or by words of its own."""
        digits = re.sub(r"\D", "", text)
        if digits and (text[0] == "-" or not digits.strip("0")):
            return text
        positive = self._written(-number)
        if digits and len(_SIGN.findall(text)) > len(_SIGN.findall(positive)):
            return text
        is_alike = digits and set(text) <= set(f"{positive}0123456789., ")
        return f"-{text}" if is_alike else f"[shown as {text}: {general(number)}]"

    def _written(self, number: float) -> str:
        writers = self._writers
        if not any(self._conditions):
            if number < 0 and len(writers) > 1:
                return writers[1](-number)
            return writers[2 if number == 0 and len(writers) > 2 else 0](number)
        for n, (condition, write) in enumerate(zip(self._conditions, writers, strict=True)):
            if condition:
                sign, bound = condition[1], float(condition[2])
                if getattr(operator, _COMPARISONS[sign])(number, bound):
                    # A section that only negative numbers reach writes their sign itself.
                    return write(abs(number) if sign in ("<", "<=", "=") and bound <= 0 else number)
            elif n == len(writers) - 1:
                return write(number)
            elif number < 0 if n else number > 0:
                return write(abs(number))
        return general(number)


def _writer(section: list[str], from_1904: bool) -> _Writer:
    """Raises ValueError for what is not known here."""
    tokens: list[Token] = []
    locale, in_numerals = 0, False
    for text in section:
        code = text.lower()
        if found := _LOCALE.fullmatch(text):
            name = (found[2] or "0").lower()
            locale = _locale_number(name)
            tokens.append(("", found[1]))
        elif code == "[dbnum1]":
            in_numerals = True
        elif text[0] in '"\\!' and text != "!":  # Chinese Excel escapes with "!".
            tokens.append(("", text[1:-1] if text[0] == '"' else text[1:]))
        elif text[0] in "_*" or _COLOUR.fullmatch(code) or _CONDITION.fullmatch(code):
            continue
        elif text[0] == "[" and not DATE_CODE.fullmatch(code):
            raise ValueError(text)
        else:
            tokens.append((code if code.isascii() or len(code) > 1 else "", text))
    if locale in _OF_THE_SYSTEM:
        return _writer(_TOKEN.findall(_OF_THE_SYSTEM[locale]), from_1904)
    codes = [code for code, _ in tokens]
    if any(map(DATE_CODE.fullmatch, codes)):
        return date_writer(tokens, locale, in_numerals, from_1904)
    if in_numerals or any(code.isalpha() and code != "general" for code in codes):
        raise ValueError(section)
    return general if codes == ["general"] else _number_writer(tokens)


def _locale_number(name: str) -> int:
    name = _NAMED_LOCALES.get(name) or _NAMED_LOCALES.get(name.split("-")[0], name)
    return int(name, 16) if re.fullmatch("[0-9a-f]+", name) else 0x7F  # Some other language.


def _number_writer(tokens: list[Token]) -> _Writer:
    codes = [code for code, _ in tokens]
    if "general" in codes:
        before, after = (_text(part) for part in _split(tokens, "general"))
        return lambda number: f"{'-' * (number < 0)}{before}{general(abs(number))}{after}"
    if "/" in codes and any(code in _DIGITS for code in codes):
        return _fraction_writer(tokens)
    if "e+" in codes or "e-" in codes:
        return _scientific_writer(tokens, "e+" if "e+" in codes else "e-")
    write = _decimal_writer(tokens)
    return lambda number: write(Decimal(general(number)))


def _decimal_writer(tokens: list[Token]) -> Callable[[Decimal], str]:
    shape = "".join("0" if code in _DIGITS else code[:1] or " " for code, _ in tokens)
    is_grouped = bool(re.search("0,+0", shape.partition(".")[0]))
    thousands = sum(map(len, re.findall(r"(?<=[0.]),++(?!0)", shape)))
    scale = 2 * shape.count("%") - 3 * thousands
    whole, decimals = _split([token for token in tokens if token[0] != ","], ".")
    if "." in shape and not _slots(whole):
        whole.append(("#", "#"))
    slots, point = _slots(decimals), "." * ("." in shape)
    step, least = Decimal(f"1e-{len(slots)}"), len(slots.rstrip("#?"))
    template = "".join("%s" if c in _DIGITS else text.replace("%", "%%") for c, text in decimals)
    write_whole = _whole_writer(whole, is_grouped)

    def write(number: Decimal) -> str:
        rounded = _EXACT.quantize(_EXACT.scaleb(number, scale), step)
        digits, _, part = f"{rounded.copy_abs():f}".partition(".")
        kept = part.rstrip("0").ljust(least, "0")
        after = template % (*kept, *[""] * (len(slots) - len(kept)))
        return f"{'-' * (rounded < 0)}{write_whole(digits)}{point}{after}"

    return write


def _whole_writer(tokens: list[Token], is_grouped: bool = False) -> Callable[[str], str]:
    """Digits fill the slots from the right, and the first slot takes all that are left."""
    places = [n for n, (code, _) in enumerate(tokens) if code in _DIGITS]
    least = len(_slots(tokens).lstrip("#?"))
    if not places:
        return lambda _: _text(tokens)
    before, after = _text(tokens[: places[0]]), _text(tokens[places[-1] + 1 :])
    is_one_run = places[-1] - places[0] + 1 == len(places)

    def write(digits: str) -> str:
        digits = digits.lstrip("0").rjust(least, "0")
        if is_grouped and len(digits) > 3:
            digits = format(int(digits), f"0{len(digits) + (len(digits) - 1) // 3},")
        if is_one_run:
            return before + digits + after
        pieces = [text for _, text in tokens]
        for n in reversed(places[1:]):
            digits, pieces[n] = digits[:-1], digits[-1:]
        pieces[places[0]] = digits
        return "".join(pieces)

    return write


def _scientific_writer(tokens: list[Token], mark: str) -> _Writer:
    mantissa, exponent = _split(tokens, mark)
    whole, decimals = (len(_slots(part)) for part in _split(mantissa, "."))
    write_mantissa, write_exponent = _decimal_writer(mantissa), _whole_writer(exponent)
    letter = next(text[0] for code, text in tokens if code == mark)

    def write(number: float) -> str:
        exact, period = Decimal(general(number)), max(whole, 1)
        power = exact.adjusted() // period * period
        rounded = _EXACT.quantize(_EXACT.scaleb(exact, -power), Decimal(f"1e-{decimals}"))
        power += period * (rounded.copy_abs() >= 10**period)
        sign = "-" if power < 0 else "+" * (mark == "e+")
        digits = write_mantissa(_EXACT.scaleb(exact, -power))
        return f"{digits}{letter}{sign}{write_exponent(str(abs(power)))}"

    return write


def _fraction_writer(tokens: list[Token]) -> _Writer:
    found = re.fullmatch(r"([#0?,]+ +)?[#0?]+/([#?]+|[1-9]\d*)([^#0?]*)", _text(tokens))
    if not found:
        raise ValueError(tokens)
    has_whole, below, after = found.groups()

    def write(number: float) -> str:
        if below.isdigit():
            top, bottom = int(abs(number) * int(below) + 0.5), int(below)
        else:
            closest = Fraction(abs(number)).limit_denominator(10 ** len(below) - 1)
            top, bottom = closest.as_integer_ratio()
        whole, top = divmod(top, bottom) if has_whole else (0, top)
        part = f"{top}/{bottom}" if top or not has_whole else ""
        return "-" * (number < 0) + (f"{whole or ''} {part}".strip() or "0") + after

    return write


def _split(tokens: list[Token], code: str) -> tuple[list[Token], list[Token]]:
    at = next((n for n, token in enumerate(tokens) if token[0] == code), len(tokens))
    return tokens[:at], tokens[at + 1 :]


def _slots(tokens: list[Token]) -> str:
    return "".join(code for code, _ in tokens if code in _DIGITS)


def _text(tokens: list[Token]) -> str:
    return "".join(text for _, text in tokens)
