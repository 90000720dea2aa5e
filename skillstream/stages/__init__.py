"""The stages. Each consumes some event types and emits others; none imports another."""
