"""One room: its class, clients, seats, messages and timers. Sockets belong to the caller."""
