"""Event types, the Log and Stage protocols, and the hosts that run stages."""
