"""Scheduling, commits, recovery and audit of durable rooms."""
