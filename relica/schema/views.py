from relica.schema.model import Schema


class StateView:
    """What one client, or a team that shares the view, sees beyond the public state."""

    def add(self, item: Schema, tag: int = 0) -> None:
        raise NotImplementedError

    def remove(self, item: Schema, tag: int = 0) -> None:
        raise NotImplementedError
