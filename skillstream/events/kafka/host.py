"""Where the stages that use a device run on Kafka: in plain tasks, so that no rebalance can move a run."""

from collections.abc import Sequence

from skillstream.events.embedded import EmbeddedHost
from skillstream.events.types import Event


class DeviceHost(EmbeddedHost):
    """Events are dispatched as they come back from the broker, whoever wrote them, and not as they are emitted."""

    async def _publish(self, root: str, events: Sequence[Event]) -> None:
        await self._log.append(events)
