"""Where the stages run: on Ray, or in this process for a small run."""
