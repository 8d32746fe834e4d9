"""The catalogue job: plan, crop on Ray Data, publish, clean up."""
