"""Measure a model on labelled photos."""
