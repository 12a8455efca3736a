"""Hosted battles: entry by ticket, a lobby of slots, and a simulation that the server runs."""
