"""Headless players that load a real server, and the meters that say what it cost."""
