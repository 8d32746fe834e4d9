"""Heavy models that label the kinds of region which a photo has no labels for."""
