"""What one Kimi's conversations have been billed for."""

from dataclasses import dataclass
from threading import RLock

from ..core.settings import Settings
from ..core.turn import Usage
from . import models


@dataclass(frozen=True)
class Spent:
    usage: Usage
    cost: float | None  # USD. None if a model has no known price.


class Spending:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._by_model: dict[str, Usage] = {}
        self._lock = RLock()

    def add(self, model: str, billed: Usage) -> None:
        if billed != Usage():
            with self._lock:
                self._by_model[model] = self._by_model.get(model, Usage()) + billed

    def total(self) -> Spent:
        billed = self._by_model.copy()
        costs = [models.cost(model, usage, self._settings) for model, usage in billed.items()]
        cost = None if None in costs else sum(filter(None, costs), 0.0)
        return Spent(sum(billed.values(), Usage()), cost)
