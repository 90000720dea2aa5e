"""How to reach a broker, and why it could not be reached."""

import asyncio
import os
import re
import ssl
from contextlib import closing
from typing import Any

from aiokafka.conn import create_conn
from aiokafka.errors import KafkaError, SaslAuthenticationFailed, UnsupportedSaslMechanismError
from aiokafka.helpers import create_ssl_context
from aiokafka.protocol.metadata import MetadataRequest

from skillstream.errors import BrokerError, UsageError
from skillstream.schemas.settings import KafkaSettings

PASSWORD = "SKILLSTREAM_KAFKA_PASSWORD"
_ADDRESS = re.compile(r"\[?([\w.:-]+?)\]?:(\d{1,5})")
_GREETING = 5.0
"""Seconds for a broker to answer at all. With the start of a process, this stays under the 10 that a person waits."""


def addresses(settings: KafkaSettings) -> list[tuple[str, int]]:
    found = [_ADDRESS.fullmatch(each.strip()) for each in settings.broker.split(",")]
    if not all(each and int(each[2]) < 2**16 for each in found):
        raise UsageError(f'"{settings.broker}" is not a broker. Write it as HOST:PORT, as in localhost:9092.')
    return [(each[1], int(each[2])) for each in found if each]


def security_options(settings: KafkaSettings) -> dict[str, Any]:
    """Arguments that every aiokafka client takes."""
    options: dict[str, Any] = {"security_protocol": "PLAINTEXT", "ssl_context": None}
    if settings.tls or settings.ca_file or settings.cert_file:
        files = {"cafile": settings.ca_file, "certfile": settings.cert_file, "keyfile": settings.key_file}
        given = {name: path for name, path in files.items() if path}
        try:
            options = {"security_protocol": "SSL", "ssl_context": create_ssl_context(**given)}
        except OSError as error:
            raise UsageError(f"Cannot load {', '.join(given.values())} for TLS: {error.strerror}.") from None
    if settings.sasl:
        if not (settings.username and os.environ.get(PASSWORD)):
            raise UsageError(f"SASL needs a username under [kafka], and its password in {PASSWORD}.")
        options |= {
            "security_protocol": "SASL_SSL" if options["ssl_context"] else "SASL_PLAINTEXT",
            "sasl_mechanism": settings.sasl,
            "sasl_plain_username": settings.username,
            "sasl_plain_password": os.environ[PASSWORD],
        }
    return options


async def greet(settings: KafkaSettings, options: dict[str, Any]) -> None:
    """Raise unless some broker lets us in. aiokafka's own start reports every cause as "unable to bootstrap"."""

    async def fault_of(host: str, port: int) -> str:
        try:
            async with asyncio.timeout(_GREETING):
                with closing(await create_conn(host, port, **options)) as connection:
                    await connection.send(MetadataRequest([]))
        except (OSError, KafkaError, ValueError) as error:
            return f"The Kafka broker at {host}:{port} {_explain(error, settings)}"
        return ""

    faults = await asyncio.gather(*(fault_of(*address) for address in addresses(settings)))
    if all(faults):
        raise BrokerError(" ".join(faults))


def _explain(error: Exception, settings: KafkaSettings) -> str:
    match error:
        case SaslAuthenticationFailed():
            return f'refused the credentials of "{settings.username}". Check the username and {PASSWORD}.'
        case UnsupportedSaslMechanismError():
            return f"does not offer {settings.sasl}. Ask its owner which SASL mechanism it takes."
        case ssl.SSLCertVerificationError():
            return f"has a certificate that is not trusted: {error.verify_message}. Set ca_file under [kafka]."
        case ConnectionRefusedError():
            return "refused the connection. Start it, or check the address."
        case TimeoutError():
            return f"did not answer in {_GREETING:g} s. Check that it is up, and whether it needs TLS."
    return f"cannot be used: {error!r}. Check the address, and tls and sasl under [kafka]."
