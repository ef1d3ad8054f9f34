"""Where one Kimi's requests go. Transports read it at each request."""

from collections import deque
from typing import TYPE_CHECKING, Any, Protocol

from .. import catalogue
from ..catalogue import tr
from ..core.settings import NAMES, Settings
from ..system.default import Default
from .endpoint import Endpoint
from .language import CheckedSettings, speaking

if TYPE_CHECKING:  # Slow to import, and `%load_ext` needs this module for the settings.
    import httpx2

    from .recording import Recording


class StandIn(Protocol):
    """The simulator, as transports see it."""

    @property
    def city_count(self) -> int: ...
    def chat(self, request: "httpx2.Request", shown: bool) -> "httpx2.Response": ...
    def weather(self, request: "httpx2.Request") -> "httpx2.Response": ...


class Route:
    def __init__(self) -> None:
        self.settings: Settings = CheckedSettings()
        self.endpoint = Endpoint(self.settings)
        self.simulator: StandIn | None = None  # Set while offline.
        self.recording: Recording | None = None
        self.script: deque[Any] = deque()  # The simulator's next replies.
        self.watched = False  # A person is looking at the running cell.

    @property
    def offline(self) -> bool:
        return self.simulator is not None

    @property
    def replaying(self) -> bool:
        return self.recording is not None and self.recording.read_only

    @property
    def live(self) -> bool:
        return not (self.offline or self.replaying)

    @property
    def mode(self) -> str:
        if self.recording and self.replaying:
            return tr("replaying {file}", file=self.recording.name)
        source = tr("offline (simulator)") if self.offline else tr("live")
        return (
            tr("{source}, recording to {file}", source=source, file=self.recording.name)
            if self.recording
            else source
        )


default_route = Default(Route())
# While a Kimi runs its tools, this is its route, for tools that make requests of their own.
tool_route: Default[Route | None] = Default(None)


def _language() -> str:
    if tool_route.get():  # What a tool returns or raises goes to the model, and into the record.
        return "en"
    return str((speaking.get() or default_route.get().settings).language)


catalogue.follow(_language)


class DefaultSettings:
    """`kimi_nb.settings`: those of whichever Kimi is the default, however early it was imported."""

    def __getattr__(self, name: str) -> Any:
        return getattr(default_route.get().settings, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(default_route.get().settings, name, value)

    def __dir__(self) -> list[str]:
        return NAMES

    def __repr__(self) -> str:
        return repr(default_route.get().settings)


settings = DefaultSettings()
