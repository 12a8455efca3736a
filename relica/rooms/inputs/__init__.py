"""The input channel: what clients that predict send each step, and what the room owes them."""
