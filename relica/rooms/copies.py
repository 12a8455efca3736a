"""What is known of the state that each client holds, so that a resend can leave that be."""

from dataclasses import dataclass
from time import monotonic

from relica.rooms.client import Client
from relica.schema import StateView
from relica.schema.encoder import ELSEWHERE, StateEncoder
from relica.schema.views import NoView


@dataclass(slots=True)
class _Copy:
    """It is the state of some moment after `since`: a dropped socket loses its last patches."""

    since: float
    view_set_at: float
    sent_whole_at: float


class Copies:
    """One room's clients, from their first state until they leave for good."""

    def __init__(self, encoder: StateEncoder) -> None:
        self.views: dict[Client, StateView | None] = {}
        """These must hear every patch, even while their clients are away."""
        self._encoder = encoder
        self._copies: dict[Client, _Copy] = {}

    def view_of(self, client: Client) -> StateView | None:
        if client.view is not None or not self._encoder.has_streams:
            return client.view
        last = self.views.get(client)
        return last if isinstance(last, NoView) else NoView()

    def whole_state(self, client: Client, reconnecting: bool, in_step: bool) -> bytes:
        """`in_step` is for a client that will have had every earlier patch when this arrives."""
        view, copy = self.view_of(client), self._copies.get(client)
        if copy is None:
            state = self._encoder.full_state(view, ELSEWHERE if reconnecting else None)
            now = monotonic()
            self._copies[client] = _Copy(ELSEWHERE if reconnecting else now, now, now)
        else:
            if view is not self.views[client]:
                copy.view_set_at = monotonic()
            same_view = not in_step and copy.view_set_at <= copy.since
            since = monotonic() if in_step else copy.since
            state = self._encoder.full_state(view, since, same_view)
            copy.sent_whole_at = monotonic()
        self.views[client] = view
        return state

    def confirm(self, client: Client, received_until: float) -> None:
        """All that the client's socket was given before this time has arrived."""
        copy = self._copies[client]
        if received_until > copy.sent_whole_at:
            copy.since = received_until

    def forget(self, client: Client) -> None:
        self._copies.pop(client, None)
        self.views.pop(client, None)
