"""A game's ticks as machine code, made from its own source by `relica build`.

The source stays in charge: it creates, restores, takes commands and saves, and it is what the
fingerprint and the purity checks read. Only ticks and views are played by its compiled twin.
"""
