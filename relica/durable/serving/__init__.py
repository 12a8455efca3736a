"""Durable rooms as clients meet them: joins, commands, and a view kept while it is watched."""
