"""A seeded fault simulator: real durable rooms and SQL, on a virtual clock, under every fault."""
