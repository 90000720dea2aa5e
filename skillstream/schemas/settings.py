"""What users can set, apart from targets. docs/configuration.md explains each."""

from typing import Annotated

from msgspec import Meta, Struct, field

from skillstream.schemas.locator import Weights

Positive = Annotated[float, Meta(gt=0)]


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_write: float
    cache_read: float


class ModelSettings(Struct, frozen=True, forbid_unknown_fields=True):
    name: str = "claude-sonnet-5-5"
    base_url: str | None = None
    max_steps: Annotated[int, Meta(gt=0)] = 40
    max_cost: Positive = 1.0
    timeout: Positive = 120.0
    """Seconds for one call, with its retries."""
    price: Price | None = None


class MatchSettings(Struct, frozen=True, forbid_unknown_fields=True):
    encoder: str = ""
    """A sentence-transformers model's name or folder. The default is all-MiniLM-L6-v2 on ONNX Runtime."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    model: ModelSettings = ModelSettings()
    match: MatchSettings = MatchSettings()
    locator: Weights = Weights()
    stages: dict[str, str] = field(default_factory=dict)
    """Replacements for stages, each as `module:Class`."""
    task_expiry: Positive = 600.0
