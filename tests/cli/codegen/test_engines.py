"""What the Unity, Haxe and Defold SDKs need of generated classes. No test runs those SDKs."""

import re
from typing import Annotated

import pytest

from relica import Room, Server
from relica.cli.codegen.csharp import csharp_files
from relica.cli.codegen.haxe import haxe_files
from relica.cli.codegen.lua import lua_files
from relica.cli.codegen.rooms import room_types
from relica.cli.codegen.source import Sdk, Target, pascal_case
from relica.errors import SetupError
from relica.schema import Quantized, Schema, Streamed, bigint64, uint64
from relica.schema.reflection import type_table
from tests.cli.codegen import arena


def written(writer, server=arena.server, sdk=Sdk.v17):
    return {
        path: "\n".join(lines)
        for room in room_types(server.definitions.values())
        for path, lines in writer(room, Target(sdk, "Rooms")).items()
    }


def name_of(cls):
    return pascal_case(cls.__name__)


def serving(*names, **fields):
    state = type(Schema)("Made", (Schema,), {"__annotations__": fields})
    server = Server()
    for name in names:
        server.define(name, type("Made", (Room,), {"__annotations__": {"state": state}}))
    return server


def test_unity_gets_classes_in_the_handshakes_order_and_their_fields_by_name_and_index():
    """It gives a type id to the first class with the right fields, and two may have the same."""
    source = written(csharp_files)["Arena.cs"]
    listed = type_table(arena.ArenaState).parents_first()

    bodies = source.split("public partial class ")[1:]
    assert [body.split()[0].rstrip("_") for body in bodies] == list(map(name_of, listed))
    for cls, body in zip(listed, bodies, strict=True):
        declared = re.findall(r"Type\((\d+),.*\n.* @?(\w+);", body)
        own = [field for field in cls.__lay_out__().fields if field.name in vars(cls)]
        assert declared == [(str(field.index), field.name) for field in own]


def test_unity_gets_no_ready_made_collection():
    """Hiding a Private one would release reference 0, and so the whole state."""
    assert "new " not in written(csharp_files)["Arena.cs"]


@pytest.mark.parametrize(("sdk", "number"), [(Sdk.v17, "float"), (Sdk.v18, "double")])
def test_unitys_numbers_are_of_the_type_that_its_generation_decodes(sdk, number):
    assert f"ArraySchema<{number}> heights;" in written(csharp_files, sdk=sdk)["Arena.cs"]


def test_an_inputs_class_is_written_for_the_generation_that_has_inputs():
    for writer in (csharp_files, haxe_files, lua_files):
        assert "Steer" in str(written(writer, sdk=Sdk.v18))
        assert "Steer" not in str(written(writer, sdk=Sdk.v17))


def test_names_that_a_language_forbids_are_avoided():
    csharp, haxe = written(csharp_files)["Arena.cs"], written(haxe_files)["rooms/arena/Types.hx"]

    assert "public uint @default;" in csharp
    assert "class Map_ :" in csharp and "public string Map;" in csharp
    assert "var default_:UInt" in haxe and haxe.isascii()


def test_haxe_is_told_each_classs_id_since_it_ignores_the_handshake():
    source = written(haxe_files)["rooms/arena/Types.hx"]

    ids = {name_of(cls): str(number) for cls, number in type_table(arena.ArenaState).values()}
    assert dict(re.findall(r"context\.add\((\w+), (\d+)\)", source)) == ids


def test_haxe_reads_a_uint64_as_an_int64_to_keep_its_upper_half():
    source = written(haxe_files, serving("duel", gold=uint64))["rooms/duel/Types.hx"]

    assert '@:type("int64") public var gold:haxe.Int64' in source


def test_haxe_empties_a_collection_that_is_hidden_so_that_it_can_be_shown_again():
    source = written(haxe_files)["rooms/arena/Types.hx"]

    assert "if (index == 3) this.diary = new ArraySchema<String>();" in source


def test_a_lua_class_lists_its_inherited_fields_too():
    source = written(lua_files)["arena.lua"]

    assert 'M.Bag._fields_by_index = { "name", "contents", "owner" }' in source
    assert 'M.Bag._schema = {\n    ["name"] = "string",' in source


def test_room_names_become_files_of_their_own_inside_the_folder():
    server = serving("../duel", "Duel", "DUEL", "2 v 2", "class", turn=int)

    files = ["Duel.cs", "Duel_.cs", "DUEL__.cs", "X2V2.cs", "Class.cs"]
    assert list(written(csharp_files, server)) == files
    assert "package rooms.class_;" in written(haxe_files, server)["rooms/class_/Types.hx"]


@pytest.mark.parametrize("writer", [csharp_files, haxe_files, lua_files])
@pytest.mark.parametrize(
    ("hint", "sdk", "kind"),
    [
        (bigint64, Sdk.v18, "bigint64"),
        (set[str], Sdk.v18, "set"),
        (Annotated[set[arena.Steer], Streamed()], Sdk.v18, "stream"),
        (Annotated[float, Quantized(0, 1)], Sdk.v17, "quantized"),
    ],
)
def test_a_type_that_an_engine_cannot_decode_is_refused_by_name(writer, hint, sdk, kind):
    with pytest.raises(SetupError, match=rf"Made\.odd is of the type {kind},"):
        written(writer, serving("duel", odd=hint), sdk)


@pytest.mark.parametrize(
    ("writer", "declaration"),
    [
        (csharp_files, "Min = -1.0, QuantizeMax = 2.5, QuantizeBits = 8, QuantizeWrap = true"),
        (haxe_files, '"quantized", {min: -1.0, max: 2.5, bits: 8, mode: 1}'),
        (lua_files, "quantize.resolve({ min = -1.0, max = 2.5, bits = 8, mode = 1 })"),
    ],
)
def test_a_quantized_float_is_declared_with_its_steps(writer, declaration):
    server = serving("duel", turn=Annotated[float, Quantized(-1, 2.5, 8, wrap=True)])

    assert declaration in str(written(writer, server, Sdk.v18))
