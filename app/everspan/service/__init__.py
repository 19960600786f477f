"""The use cases of the service, and the jobs that they queue."""
