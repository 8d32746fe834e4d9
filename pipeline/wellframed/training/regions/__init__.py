"""Samples for training the region heads: targets, made-up designs and their lettering."""
