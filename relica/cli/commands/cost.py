import json
from functools import partial
from typing import Annotated

import typer

from relica.cli.servers import ServerName, load_server


def cost(
    room_type: Annotated[str, typer.Argument(help="The name given to `define`.")],
    server: ServerName = None,
    seconds: Annotated[
        int, typer.Option(envvar="RELICA_SECONDS", min=1, max=3600, help="How long to measure.")
    ] = 10,
    rooms: Annotated[
        int, typer.Option(envvar="RELICA_ROOMS", min=1, max=500, help="Run this many, and divide.")
    ] = 1,
    people: Annotated[
        int | None,
        typer.Option(
            envvar="RELICA_PEOPLE", min=1, max=1000, help="In each room.", show_default="full"
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", envvar="RELICA_JSON", help="Print one JSON object.")
    ] = False,
) -> None:
    """Run a full room over real sockets, and report its share of a core and its traffic."""
    from relica.testing.cost.measuring import Trial, measure

    found = measure(partial(load_server, server), Trial(room_type, seconds, rooms, people))
    if as_json:
        print(json.dumps(found._asdict()))
        return
    crowd = found.rooms_per_core * found.people_per_room
    megabits = crowd * found.bytes_per_person_second * 8 / 1e6
    company = "1 person" if found.people_per_room == 1 else f"{found.people_per_room} people"
    print(
        f"{found.rooms} x {room_type} with {company}, for {found.seconds} s\n"
        f"CPU      {found.core_percent:.2f}% of a core for each room\n"
        f"Traffic  {found.bytes_per_person_second:,} bytes a second to each person, "
        f"{found.bytes_per_message:,} in a message\n"
        f"Fit      {found.rooms_per_core:,} rooms fill a core: {crowd:,} people, "
        f"{megabits:,.1f} Mbit/s\n"
        "Leave headroom, and set the cap with `relica serve --max-rooms`."
    )
