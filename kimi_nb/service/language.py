"""Whose `language` setting counts, and settings that answer a mistake in their own."""

from traitlets import TraitError

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.settings import NAMES, Settings
from ..core.text import suggestion
from ..system.default import Default

# Those of the Kimi at work here, and in the threads and tasks that it starts. None: the default's.
speaking: Default[Settings | None] = Default(None)


class CheckedSettings(Settings):
    """A misspelt name or a bad value is an error, not a silent no-op or a traceback."""

    def __repr__(self) -> str:
        changed = [name for name in NAMES if getattr(self, name) != self.trait_defaults(name)]
        return f"<Settings, with these changed: {', '.join(changed) or 'none'}>"

    def __setattr__(self, name: str, value: object) -> None:
        with speaking.replaced_here(self):
            if not name.startswith("_") and not hasattr(self, name):
                raise KimiError(
                    tr("There is no setting {name}.", name=name) + suggestion(name, NAMES)
                )
            try:
                super().__setattr__(name, value)
            except TraitError as error:
                raise KimiError(str(error).replace(" of a CheckedSettings instance", "")) from None
