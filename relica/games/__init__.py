"""The bundled games. They use only what any user's game can use."""
