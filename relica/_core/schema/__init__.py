"""The compiled half of `relica.schema`: checked assignment, change tracking and encoding."""
