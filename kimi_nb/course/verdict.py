"""What a check shows."""

from dataclasses import dataclass, field

from ..render import html
from ..system.secrets import printable


@dataclass(frozen=True)
class Verdict:
    passed: bool
    text: str
    colour: str
    details: dict[str, str] = field(default_factory=dict, hash=False)  # Verbatim, by heading.

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        details = (f"{heading}\n{text}" for heading, text in self.details.items())
        return printable("\n\n".join([self.text, *details]))

    def _repr_html_(self) -> str:
        details = (html.quiet(heading) + html.pre(text) for heading, text in self.details.items())
        return html.notice(self.text, self.colour) + "".join(details)
