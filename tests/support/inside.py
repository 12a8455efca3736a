"""The only place where tests reach past a running server's public names."""

from relica.durable.serving.specs import game_specs


def durable_rooms(server):
    return server.parts.durable_rooms


def room_count(server):
    return len(server.parts.directory.rooms)


def process_id_of(server):
    return server.parts.directory.services.process_id


def cluster_of(server):
    return server.parts.cluster


def specs_of(server):
    return game_specs(server.definitions.values())
