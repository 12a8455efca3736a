"""Reads a game's loaded code and data, without running any of it.

What all share:
    bytecode, uses          a function's operations, and the names that they use
    names, ownership        the object that a name stands for, and whether it is the game's
    parts, room_members     what an object, or a room's class, is made of
    reachable               all that playing a game can come to
    origins, writes         how a value was made at import, and what play changes

For `fingerprint.py`, whose digests are saved, so that a change here makes a new release:
    outline, compiled       a digest of a function, and of an extension
    accidents               values that would differ at the next start

For `purity.py` at start-up, and `hazards.py` in `relica check`. They find what a run cannot: code
that no sample plays, and results that differ only on another machine.
    mentions                where a game names what is not its own
    ambient, bans           clocks and dice; all else that a game may not use
    expressions             powers, sums of floats, and sets that are walked in order
"""
