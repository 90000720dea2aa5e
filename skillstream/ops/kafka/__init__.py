"""What people run on Kafka: workers, and the care of a cluster."""
