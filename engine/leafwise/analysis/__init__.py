"""Finding problems without a scenario: check and explore."""
