"""The idle hunt."""
