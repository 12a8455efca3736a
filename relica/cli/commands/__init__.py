"""One module a command. Each defines a function, or a group of them, with the module's name.

A module declares its options, and imports the rest only when it runs, so that `--help` is quick.
What is too long to stand here is in `cli/work/`.
"""
