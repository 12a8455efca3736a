"""HTTP routes, sockets, accounts and limits."""
