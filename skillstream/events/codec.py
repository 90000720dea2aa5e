"""Events as JSON, and the JSON Schema of that."""

import operator
from functools import reduce
from typing import Annotated, Any

import msgspec

from skillstream.errors import StorageError
from skillstream.events.types import EVENT_TYPES, SCHEMA_VERSION, Event
from skillstream.schemas.screen import Screen

_DECODERS = {kind.__name__: msgspec.json.Decoder(kind) for kind in EVENT_TYPES}
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

encode = msgspec.json.encode


class Envelope(msgspec.Struct):
    """What every event has, of whatever type or version."""

    type: str
    id: Annotated[str, msgspec.Meta(min_length=1)]
    run: str = ""


_ENVELOPE = msgspec.json.Decoder(Envelope)


def envelope_of(body: bytes) -> Envelope:
    try:
        return _ENVELOPE.decode(body)
    except _UNREADABLE as error:
        raise StorageError(f"A record is not an event: {error}.") from error


def decode(kind: str, body: bytes) -> Event | None:
    """The event, or None for a type that a later version added. Fields that one added are passed over too."""
    if kind not in _DECODERS:
        return None
    try:
        event = _DECODERS[kind].decode(body)
    except _UNREADABLE as error:
        raise StorageError(f"A stored {kind} event cannot be read: {error}.") from error
    if event.schema > SCHEMA_VERSION:
        raise StorageError(f"The log holds events of schema {event.schema}. Upgrade skillstream to read them.")
    return event


def json_schema() -> dict[str, Any]:
    """One document: any event, with the `Screen` that blobs hold among its definitions."""
    (events, _), definitions = msgspec.json.schema_components([reduce(operator.or_, EVENT_TYPES), Screen])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **events, "$defs": definitions}
