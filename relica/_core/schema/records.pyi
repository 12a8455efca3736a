from relica._core.schema.journal import Journal
from relica._core.schema.nodes import Field, Node

class StateJournal(Journal):
    def __init__(self, root: Node, types: object, stand_ins: dict[Field, Field]) -> None: ...
