"""What one Kimi's conversations have been billed for."""

from dataclasses import dataclass
from threading import RLock

from ..core.draft import Draft
from ..core.settings import Settings
from ..core.turn import Usage
from . import models


@dataclass(frozen=True)
class Spent:
    usage: Usage
    # USD, of the tokens alone. None if a model has no known price, or a reply gave no usage.
    cost: float | None


class Spending:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._by_model: dict[str, Usage] = {}
        self._complete = True
        self._lock = RLock()

    def add(self, model: str, draft: Draft) -> None:
        if draft.is_free:
            return
        if draft.usage:
            self.add_usage(model, draft.usage)
        elif draft.finish_reason:
            self._complete = False

    def add_usage(self, model: str, usage: Usage) -> None:
        with self._lock:
            self._by_model[model] = self._by_model.get(model, Usage()) + usage

    def total(self) -> Spent:
        billed = self._by_model.copy()
        costs = [models.cost(model, usage, self._settings) for model, usage in billed.items()]
        cost = sum(filter(None, costs), 0.0) if self._complete and None not in costs else None
        return Spent(sum(billed.values(), Usage()), cost)
