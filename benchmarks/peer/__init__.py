"""Relica beside Colyseus, in one run, under the same bots."""
