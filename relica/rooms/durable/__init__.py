"""A durable room as clients see it: a view of its simulation, kept only while watched."""
