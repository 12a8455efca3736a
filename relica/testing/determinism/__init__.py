"""Checks that a simulation plays out the same however it is run."""

from relica.testing.determinism.checklist import assert_deterministic

__all__ = ["assert_deterministic"]
