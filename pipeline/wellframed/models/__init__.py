"""Models by name: the default, `gbvs`, or a trained model's folder."""
