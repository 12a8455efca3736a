"""Helpers for game authors' tests."""
