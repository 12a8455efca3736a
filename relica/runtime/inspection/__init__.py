"""Reads a game's rules from the objects and bytecode that are loaded, without running them."""
