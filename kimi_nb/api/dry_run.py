"""A request that was not sent."""

from dataclasses import dataclass

from ..core.messages import Json
from ..core.turn import Usage
from ..render import request
from ..service import models
from ..service.route import Route


@dataclass(frozen=True, repr=False)
class DryRun:
    """`tokens` is a rough count of the input, and `cost` its price in USD if none is cached."""

    body: Json
    tokens: int
    cost: float | None  # None for a model with no known price.

    @classmethod
    def of(cls, body: Json, route: Route) -> "DryRun":
        tokens = sum(part.tokens for part in models.prompt_parts(body))
        price = models.cost(body["model"], Usage(input=tokens), route.settings)
        return cls(body, tokens, price if route.live else 0)

    def __repr__(self) -> str:
        return request.request_text(self.body, self.tokens, self.cost)

    def _repr_html_(self) -> str:
        return request.request_html(self.body, self.tokens, self.cost)
