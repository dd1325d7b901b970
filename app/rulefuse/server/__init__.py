"""The service: the store, what is done with it, the job workers and the HTTP API."""
