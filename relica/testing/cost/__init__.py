"""`relica cost`: full rooms in a server process, and their people in this one."""
