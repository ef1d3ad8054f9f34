"""Word's equations in LaTeX's notation, with symbols left as the characters that they are."""

from .package import Element, M, W, name

_TEMPLATES = {
    "f": r"\frac{{{num}}}{{{den}}}",
    "sSup": "{{{e}}}^{{{sup}}}",
    "sSub": "{{{e}}}_{{{sub}}}",
    "sSubSup": "{{{e}}}_{{{sub}}}^{{{sup}}}",
    "sPre": "{{}}_{{{sub}}}^{{{sup}}}{{{e}}}",
    "func": "{fName} {e}",
    "limLow": r"\underset{{{lim}}}{{{e}}}",
    "limUpp": r"\overset{{{lim}}}{{{e}}}",
}
_ESCAPES = str.maketrans({"{": r"\{", "}": r"\}"})


def latex(element: Element) -> str:
    kind = name(element)
    if kind == "t":
        return str(element.text or "").translate(_ESCAPES)
    is_deleted = element.find(f"{M}{kind}Pr/{M}ctrlPr/{W}del") is not None
    if kind in ("del", "moveFrom") or kind.endswith("Pr"):
        return ""
    pieces = [(name(each), latex(each)) for each in element]
    texts = [text for _, text in pieces]
    if is_deleted:
        return "".join(texts)
    named = dict.fromkeys(("e", "sub", "sup", "num", "den", "deg", "lim", "fName"), "")
    named |= dict(pieces)
    items = [text for tag, text in pieces if tag in ("e", "mr")]

    def option(key: str, default: str) -> str:
        found = element.find(f"{M}{kind}Pr/{M}{key}")
        return default if found is None else str(found.get(M + "val", "")).translate(_ESCAPES)

    match kind:
        case "f" if option("type", "") == "noBar":
            return r"{{{num} \atop {den}}}".format_map(named)
        case "rad":
            return (r"\sqrt[{deg}]{{{e}}}" if named["deg"] else r"\sqrt{{{e}}}").format_map(named)
        case "nary":
            limits = "_{{{sub}}}^{{{sup}}}".format_map(named).replace("_{}", "").replace("^{}", "")
            return f"{option('chr', '∫')}{limits} {named['e']}"
        case "d":
            return option("begChr", "(") + option("sepChr", "|").join(items) + option("endChr", ")")
        case "acc":
            return (
                named["e"] + option("chr", "\u0302")
                if len(named["e"]) == 1
                else (rf"\overset{{{option('chr', '^')}}}{{{named['e']}}}")
            )
        case "bar" | "groupChr":
            side = "over" if option("pos", "bot") == "top" else "under"
            sign = "line" if kind == "bar" else f"set{{{option('chr', '⏟')}}}"
            return rf"\{side}{sign}{{{named['e']}}}"
        case "m" | "eqArr":
            return r"\begin{matrix}" + r" \\ ".join(items) + r"\end{matrix}"
        case "mr":
            return " & ".join(items)
    return _TEMPLATES[kind].format_map(named) if kind in _TEMPLATES else "".join(texts)
