"""The turn that users hold: the core's, with what needs the layers above it."""

from functools import cached_property
from typing import Any

from ..catalogue import tr
from ..core import turn as core
from ..core.errors import KimiError
from ..render.card import card_html
from ..render.markdown import code_of
from ..render.plain import card_text
from ..service.language import speaking
from ..tools.structured import parse_answer


class Turn(core.Turn):
    """A prompt and everything that followed from it. As a cell's last value, it shows its card."""

    @property
    def code(self) -> str:
        """The code that ran without an error, if any did. Else the code blocks of the answer."""
        answer = self.answer
        return self.working_code or code_of(answer)

    @cached_property
    def value(self) -> Any:
        """The answer as an object of the class given as `schema`, or None if none was."""
        if self.response_format is None:
            return None
        with speaking.replaced_here(self.settings):
            if self.schema is None:
                raise KimiError(
                    tr("This turn was loaded, and a file does not hold the class of its schema."),
                    tr("Use YourClass.model_validate_json(turn.answer)."),
                )
            return parse_answer(self)

    def __repr__(self) -> str:
        return card_text(self)

    def _repr_html_(self) -> str:
        return card_html(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"schema": None, "namespace": None}  # They may not pickle.
