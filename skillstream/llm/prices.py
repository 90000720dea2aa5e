"""What tokens cost, from Anthropic's price list. `model.price` overrides it."""

from skillstream.schemas.settings import ModelSettings, Price

PRICES = {
    "claude-fable-5-1": Price(10, 50, 12.5, 0.25),
    "claude-opus-5-5": Price(4, 20, 5, 0.2),
    "claude-opus-5": Price(5, 25, 6.25, 0.5),
    "claude-sonnet-5-5": Price(2, 10, 2.5, 0.1),
    "claude-sonnet-5": Price(2, 10, 2.5, 0.2),
    "claude-sonnet-4-6": Price(3, 15, 3.75, 0.3),
    "claude-haiku-4-5": Price(1, 5, 1.25, 0.1),
}
_UNLISTED = Price(10, 50, 12.5, 1)
"""As dear as any, so that the budget still holds for a model that is not listed."""


def cost_of(settings: ModelSettings, input: int, output: int, cache_write: int, cache_read: int) -> float:
    price = settings.price or PRICES.get(settings.name, _UNLISTED)
    spent = (
        input * price.input + output * price.output + cache_write * price.cache_write + cache_read * price.cache_read
    )
    return spent / 1_000_000
