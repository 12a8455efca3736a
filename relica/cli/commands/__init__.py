"""One module a command. Each defines a function with the module's name."""
