"""The steps of the catalogue job: batches in, batches out, and no Ray."""
