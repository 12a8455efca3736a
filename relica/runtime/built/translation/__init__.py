"""Writes what a game's ticks reach as one module, which means to mypyc what it does to Python."""
