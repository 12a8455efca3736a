"""A seeded fault simulator: the real keeper and SQL, on a virtual clock, under every fault."""
