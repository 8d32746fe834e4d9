"""Train a model: Ray Data prepares the photos, Ray Train runs the loop."""
