"""A game's own WebSockets and streams, which end with the sign-in that opened them."""

from asyncio import get_running_loop

from aiohttp import web

from relica.rooms.sign_ins import SignIn, SignIns


class SignedInRequests:
    """The requests in progress whose route has asked for their account."""

    def __init__(self, sign_ins: SignIns) -> None:
        self._sign_ins = sign_ins
        self._open: dict[object, tuple[web.Request, SignIn]] = {}

    def add(self, request: web.Request, sign_in: SignIn) -> None:
        self._open[request.protocol] = request, sign_in

    def discard(self, request: web.Request) -> None:
        self._open.pop(request.protocol, None)

    async def on_reply(self, request: web.Request, reply: web.StreamResponse) -> None:
        """A route that replies before it returns has opened a stream, maybe on an ended sign-in."""
        _, sign_in = self._open.get(request.protocol, (None, None))
        if sign_in and request.transport and self._sign_ins.refusal(sign_in):
            get_running_loop().call_soon(request.transport.abort)  # Once the headers are written.

    def end_revoked(self, holders: set[int]) -> None:
        """One that has not begun its reply may be an ordinary request, and is left to finish."""
        for request, sign_in in self._open.values():
            transport = request.transport if request.writer.output_size else None
            if transport and sign_in.holder in holders and self._sign_ins.refusal(sign_in):
                transport.abort()
