"""One client's inputs, as a room's code takes them."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias

from relica.protocol.inputs import InputReader, Received
from relica.rooms.inputs.form import Input, InputForm
from relica.schema import Schema

_Filler: TypeAlias = bool | Mapping[str, Any] | Schema
Idle: TypeAlias = "_Filler | Callable[[ClientInputs[Any]], _Filler]"
"""What stands in when no input waits: `True` for the defaults, or an input, or some fields."""


@dataclass(frozen=True, slots=True)
class InputRules(Generic[Input]):
    """What `define_input` was given."""

    form: InputForm[Input]
    idle: Idle
    buffer_max_size: int
    seq_field: str | None
    now: Callable[[], float]

    def __post_init__(self) -> None:
        if self.buffer_max_size < 0:
            raise ValueError(f"buffer_max_size must be 0 or more, not {self.buffer_max_size}")
        if self.seq_field is not None:
            self.form.require_number(self.seq_field, "seq_field")
        if isinstance(self.idle, Mapping):
            self.form.copy_of(self.idle)  # A misspelt field is named now.


class ClientInputs(Generic[Input]):
    """The inputs that one client has sent, oldest first. Loop over it to consume them.

    The next patch tells the client which was consumed last, and it replays the rest on that state.
    So apply every input that you consume. `len` says how many are waiting.
    """

    def __init__(self, session_id: str, rules: InputRules[Input]) -> None:
        self.session_id = session_id
        self._rules = rules
        self._waiting: deque[tuple[Input, Received]] = deque()
        self.latest: Input = rules.form.cls()
        """The newest that has arrived, consumed or not. Before the first, it has the defaults."""
        self.consumed_count = 0
        """Since the client last connected, with those that overflowed or were cleared."""
        self.was_idle = False
        """Whether the input that was last given out only stood in for one."""
        self._consumed = Received(0, {}, 0, 0)
        self._last_seq: float | None = None

    def __len__(self) -> int:
        return len(self._waiting)

    def __iter__(self) -> Iterator[Input]:
        return self.consume()

    def consume(self, *, idle: "Idle | None" = None) -> Iterator[Input]:
        """Each waiting input in turn, or else the idle one. A `break` leaves the rest waiting."""
        if not self._waiting and (filler := self.next(idle=idle)) is not None:
            yield filler
        while self._waiting:
            yield self._take()

    def next(self, *, idle: "Idle | None" = None) -> Input | None:
        """Consume one input. With none waiting, it is the idle one, if there is any."""
        if self._waiting:
            return self._take()
        filler = self._rules.idle if idle is None else idle
        if callable(filler):
            filler = filler(self)
        self.was_idle = filler is not False
        if filler is False:
            return None
        source: Any = {} if filler is True or filler is None else filler
        return self._rules.form.copy_of(source)

    def take(self, count: int) -> list[Input]:
        """Consume at most `count`, and never the idle one."""
        self.was_idle = False
        return [self._take() for _ in range(min(count, len(self._waiting)))]

    def drain(self, *, idle: "Idle | None" = None) -> list[Input]:
        """`consume`, all at once."""
        return list(self.consume(idle=idle))

    def peek(self) -> list[Input]:
        """Those that are waiting, without consuming any."""
        return [waiting for waiting, _ in self._waiting]

    def at(self, seq: float) -> Input | None:
        """The waiting input whose `seq_field` has this value."""
        if (name := self._rules.seq_field) is None:
            raise RuntimeError("at needs define_input(..., seq_field=NAME)")
        return next((one for one in self.peek() if getattr(one, name) == seq), None)

    def clear(self) -> None:
        """Throw away those that are waiting. The client takes back what it predicted of them."""
        self._discard_down_to(0)
        self._last_seq = None

    @property
    def render_time(self) -> float:
        """The room time whose state the client was showing at the last consumed input, or 0."""
        return self._consumed.render_time

    @property
    def reckon_time(self) -> float:
        """What the client then took the room's time to be. If it did not say, the time now."""
        return self._consumed.reckon_time or self._rules.now()

    def _take(self) -> Input:
        taken, self._consumed = self._waiting.popleft()
        self.consumed_count += 1
        self.was_idle = False
        return taken

    def _discard_down_to(self, size: int) -> None:
        while len(self._waiting) > size:
            self._waiting.popleft()
            self.consumed_count += 1


class InputQueue(ClientInputs[Input]):
    """A client's inputs, with the controls that are not the game's."""

    def connect(self) -> None:
        """On each new socket, a client numbers and describes its inputs afresh."""
        super().__init__(self.session_id, self._rules)
        self._reader = InputReader(self._rules.form.readers)
        self.reads_timed_frames = False

    @property
    def acknowledged(self) -> int:
        """The last that is consumed, or that never will be."""
        return self._waiting[0][1].number - 1 if self._waiting else self._reader.count

    @property
    def is_stamped(self) -> bool:
        return self._consumed.reckon_time > 0

    def receive(self, frame: bytes) -> None:
        rules = self._rules
        for received in self._reader.read(frame):
            self.latest = rules.form.build(received.values)
            if rules.seq_field is None or self._is_later(getattr(self.latest, rules.seq_field)):
                self._waiting.append((self.latest, received))
                self._discard_down_to(rules.buffer_max_size)

    def _is_later(self, seq: float | None) -> bool:
        if seq is not None and self._last_seq is not None and seq <= self._last_seq:
            return False
        self._last_seq = seq
        return True
