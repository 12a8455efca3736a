"""What the `relica` commands do with saved rooms, beside a live server or without one."""
