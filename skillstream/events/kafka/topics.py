"""The topics, and the settings that keep them from losing anything."""

from dataclasses import dataclass

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from skillstream.errors import BrokerError
from skillstream.schemas.settings import KafkaSettings

MAX_RECORD = 8_000_000
"""Bytes. A long trace outgrows Kafka's default of one million."""
_HOUR = 3_600_000
_REPLICAS = 3
SETTINGS = {
    "cleanup.policy": "compact",
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "max.message.bytes": str(MAX_RECORD),
    # These bound how long erased text stays on the broker's disk, and how many heartbeats pile up.
    "max.compaction.lag.ms": str(_HOUR),
    "segment.ms": str(_HOUR),
    "unclean.leader.election.enable": "false",
}


@dataclass(frozen=True)
class Topics:
    events: str
    library: str
    blobs: str
    heartbeats: str
    dead_letters: str

    @classmethod
    def under(cls, prefix: str) -> "Topics":
        return cls(*(f"{prefix}.{name}" for name in ("events", "library", "blobs", "heartbeats", "dead-letters")))


def group_of(settings: KafkaSettings, stage: str) -> str:
    """Named for the job and not for the class, so that a replacement takes up its predecessor's position."""
    return f"{settings.prefix}.{stage}"


def layout(settings: KafkaSettings) -> dict[str, int]:
    """Each topic's name, and its number of partitions."""
    topics = Topics.under(settings.prefix)
    return dict.fromkeys(vars(topics).values(), 1) | {topics.events: settings.partitions}


async def ensure_topics(admin: AIOKafkaAdminClient, settings: KafkaSettings) -> int:
    """Create those that are missing, check those that are not, and give the events topic's number of partitions."""
    wanted, events = layout(settings), Topics.under(settings.prefix).events
    # Asking for all topics, because asking by name makes some brokers create them with their own defaults.
    found = {
        each["topic"]: len(each["partitions"]) for each in await admin.describe_topics() if each["topic"] in wanted
    }
    for name, partitions in found.items():
        if name != events and partitions != 1:
            raise BrokerError(f"Topic {name} has {partitions} partitions. It must have one, to keep its order.")
    if found:
        await _check_retention(admin, list(found))
    if missing := {name: partitions for name, partitions in wanted.items() if name not in found}:
        await _create(admin, missing)
    return found.get(events, settings.partitions)


async def _create(admin: AIOKafkaAdminClient, missing: dict[str, int]) -> None:
    replicas = min(_REPLICAS, len((await admin.describe_cluster())["brokers"]))
    configs = SETTINGS | {"min.insync.replicas": str(max(replicas - 1, 1))}
    new = [NewTopic(name, partitions, replicas, topic_configs=configs) for name, partitions in missing.items()]
    for name, code, *_ in (await admin.create_topics(new)).topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise BrokerError(
                f"Topic {name} is missing and cannot be created: {for_code(code).__name__}. "
                "Ask the cluster's owner for the topics that `skillstream topics` lists."
            )


async def _check_retention(admin: AIOKafkaAdminClient, names: list[str]) -> None:
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    for response in await admin.describe_configs(resources):
        # A user who may not read a topic's settings gets none, and has to trust the cluster's owner.
        for _, _, _, name, entries in response.resources:
            has = {entry[0]: entry[1] for entry in entries}
            limits = {has.get("retention.ms"), has.get("retention.bytes")}
            if "delete" in has.get("cleanup.policy", "") and limits != {"-1"}:
                raise BrokerError(
                    f"Topic {name} deletes old records, so skills would be lost. Set cleanup.policy=compact."
                )
