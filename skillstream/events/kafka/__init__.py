"""The Kafka host. Nothing outside this package imports a Kafka library."""
