import json
import sys
from xml.etree import ElementTree

import pytest

from load.curve import main

SVG = "{http://www.w3.org/2000/svg}"


def saved_run(path, rooms, cpu, **changes):
    run = {"scenario": "walk-away", "game": "hunt", "database": "sqlite", "problems": []}
    run |= {"rooms": rooms, "cpu_us_per_room_second": cpu, "rss_kb_per_room": 3.0, **changes}
    path.write_text(json.dumps(run) + "\n")
    return path


def test_saved_runs_are_drawn_to_scale_in_order_of_size(tmp_path):
    runs = [saved_run(tmp_path / "a", 10_000, 5.0), saved_run(tmp_path / "b", 1000, 20.0)]
    main(runs, out=tmp_path / "cost.svg")

    groups = ElementTree.parse(tmp_path / "cost.svg").iter(f"{SVG}g")
    cpu_panel, _memory_panel = (group for group in groups if "_per_room" in group.get("id", ""))
    labels = [text.text for text in cpu_panel.iter(f"{SVG}text")]
    bars = [path for path in cpu_panel.iter(f"{SVG}path") if "#2f6fb3" in path.get("style", "")]
    heights = [[float(y) for y in bar.get("d").split()[2::3]] for bar in bars]
    first, second = (max(corners) - min(corners) for corners in heights)
    assert labels[:4] == ["1,000", "10,000", "20.0", "5.0"]
    assert first / second == pytest.approx(4, rel=0.01)


def test_without_matplotlib_nothing_is_run(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(SystemExit, match=r"pip install matplotlib"):
        main(out=tmp_path / "cost.svg")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"problems": ["the bots fell behind"]}, "cannot be trusted"),
        ({"scenario": "watch"}, "not the JSON of a walk-away"),
        ({"database": "postgresql"}, "different games or databases"),
    ],
)
def test_runs_that_would_mislead_are_not_drawn(tmp_path, changes, cause):
    runs = [saved_run(tmp_path / "a", 10, 5.0), saved_run(tmp_path / "b", 20, 5.0, **changes)]

    with pytest.raises(SystemExit, match=cause):
        main(runs, out=tmp_path / "cost.svg")
    assert not (tmp_path / "cost.svg").exists()
