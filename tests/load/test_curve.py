import json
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

    cpu_panel, _memory_panel = ElementTree.parse(tmp_path / "cost.svg").iter(f"{SVG}g")
    labels = [text.text for text in cpu_panel.iter(f"{SVG}text")]
    first, second = (float(bar.get("height")) for bar in cpu_panel.iter(f"{SVG}rect"))
    assert labels[1:] == ["20.0", "1,000", "5.0", "10,000"]
    assert first / second == pytest.approx(4, rel=0.01)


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
