import json
import shutil

import pytest

from relica.games.hunt import Catalog, ContentError, read_content
from relica.games.hunt.constants import AMOUNTS, MAX_RATE, MAX_SHARE, RATES
from relica.games.hunt.content_files import BUNDLED_CONTENT, bundled_catalog
from relica.games.hunt.samples import fight_hash
from relica.sim import rng
from tests.support.hunts import frozen_catalog, frozen_content, leaves, put


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(BUNDLED_CONTENT, tmp_path / "content")


def test_the_bundled_content_is_whole():
    described = json.loads(json.dumps(bundled_catalog().describe()))
    assert [len(described[table]) for table in ("classes", "maps", "zones")] == [6, 7, 31]
    assert described["itemCount"] >= 4302


def test_stored_content_plays_alike_whatever_the_order_of_its_keys():
    stored = Catalog(json.loads(json.dumps(frozen_content(), sort_keys=True)))
    assert fight_hash(stored, 1, 30_000, "compiled") == fight_hash(
        frozen_catalog(), 1, 30_000, "compiled"
    )


def test_files_saved_on_windows_read_the_same(directory):
    for path in directory.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_content(directory) == read_content()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("rules", "rest_ticks", "rest_tick", r"rest_tick: unknown key; the keys here are rest_t"),
        ("rules", "\nrecovery", "\n#", r"recovery: this key is missing"),
        ("rules", "max_level = 100", "max_level = 1.5", r"max_level: expected a whole number"),
        ("rules", "[10, 50]", "[30, 50]", r"curves\.strength: levels must rise"),
        ("rules", "[curves]", "[curves", r".*line \d+"),
        ("world", '"bramblewood"\nlevel', '"brumble"\nlevel', r"zones\['sunny_verge'\]\.map: 'bru"),
        ("world", "level = 1\n", "level = 2\n", r"zones: levels must start at 1"),
        ("world", 'id = "boar_run"', 'id = "sunny_verge"', r"zones: the id 'sunny_verge' is used"),
        ("classes", "cover = ", "covert = ", r"classes\['warden'\]\.stats\.covert: expected one"),
        ("classes", "cover = ", "cover = 9999999", r"classes\['warden'\]\.stats\.cover: .*10,000"),
        ("classes", 'status = "stun", ', "", r"classes\['warden'\]\.skills\[1\]: the key status"),
        ("monsters", '"#7ccf5a"', '"green"', r"monsters\['moss_slime'\]\.colour: expected a col"),
        ("effects", "aggression", "health", r"statuses\['stun'\]\.stats\.health: expected one of"),
        ("items", '"Cap", slot = "helm"', '"Cap", slot = "hat"', r"bases\['cap'\]\.slot: 'hat'"),
        ("balance", "boar_run", "bore_run", r"zone_strength\.bore_run: .*simulate --write"),
    ],
)
def test_a_mistake_is_refused_naming_the_file_and_key(directory, file, old, new, message):
    path = directory / f"{file}.toml"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ContentError, match=rf"content/{file}\.toml: {message}"):
        read_content(directory)


@pytest.mark.parametrize(
    ("data", "message"),
    [("x = 1".encode("utf-16"), "save it as UTF-8"), (b"x = " + b"[" * 9999, "nested too deeply")],
)
def test_an_unreadable_file_is_refused_naming_the_cause(directory, data, message):
    (directory / "items.toml").write_bytes(data)
    with pytest.raises(ContentError, match=rf"items\.toml: .*{message}"):
        read_content(directory)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ContentError, match=r"rules\.toml: No such file"):
        read_content(tmp_path)


def test_stored_content_of_any_wrong_type_is_refused():
    places = {
        tuple(k for k in path if type(k) is str): path for path, _ in leaves(frozen_content())
    }
    for number, path in enumerate(list(places.values())[::3]):
        content = frozen_content()
        put(content, path, (1 << 70, 0.5, [[[[]]]], {"?": []})[number % 4])
        with pytest.raises(ContentError, match=rf"{path[0]}\.toml"):
            Catalog(content)


@pytest.mark.parametrize("seed", range(12))
def test_content_at_its_limits_overflows_nothing(seed):
    content, dice = frozen_content(), rng.seed(seed)

    def pick(*values):
        return values[rng.next_int(dice, len(values))]

    content["rules"].update(gold=100_000, xp=100_000, party_bonus=1000, omen_ticks=1)
    content["rules"]["curves"].update(strength=[[1, pick(1, 1_000_000, 1_000_000)]])
    for kind in content["classes"]["classes"] + content["monsters"]["monsters"]:
        kind["stats"] = {rate: pick(-MAX_RATE, 0, 500, MAX_RATE) for rate in (*RATES, "vigor")}
        kind["stats"] |= {amount: pick(0, 1000, MAX_SHARE, MAX_SHARE) for amount in AMOUNTS}
        kind["stats"] |= {"accuracy": MAX_RATE}
        for skill in kind["skills"]:
            skill.update(power=pick(0, MAX_SHARE), target=pick("foe", "party", "weakest"))
            skill["target"] = "foe" if skill["effect"] == "strike" else skill["target"]
    for monster in content["monsters"]["monsters"]:
        monster["bounty"] = pick(1, 100_000)
    for part in content["items"]["bases"] + content["items"]["affixes"]:
        part["stats"] = {pick(*AMOUNTS): MAX_SHARE, pick(*RATES): pick(-MAX_RATE, MAX_RATE)}
    for table in ("zone_strength", "zone_reward", "class_power"):
        content["balance"][table] = dict.fromkeys(content["balance"][table], pick(1, 100_000))
    catalog = Catalog(content)
    assert fight_hash(catalog, seed, 12_000, "compiled") == fight_hash(
        catalog, seed, 12_000, "reference"
    )
