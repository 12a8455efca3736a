import re
import sys
from html import unescape

import pytest

from relica.cli.commands import simulate as command
from relica.errors import SetupError

NAME = "<script>alert(1)</script> & <b>co $x$ 勇"


def test_the_report_plots_every_reading_marks_breaches_and_keeps_names_as_text(
    content, simulate, tmp_path
):
    renamed = ("world", "Sunny Verge", NAME)
    immortal = ("balance", r"sunny_verge = \d+", "sunny_verge = 100000")
    directory = content(renamed, immortal, keep="kills.party")

    done = simulate("--quick", "--content", directory, "--report", tmp_path / "report.html")

    assert done.returncode == 1
    page = (tmp_path / "report.html").read_text("utf-8")
    dots = re.findall(r"(?s)<g><title>(.*?)</title>(.*?)</g>", page)
    assert len(dots) == 31
    assert [unescape(hint) for hint, look in dots if "#c4201a" in look] == [f"{NAME}: inf"]
    assert not re.search(r"<script|<b>co|src=|url\((?!#)|https?:", page)
    assert done.stderr == ""


def test_only_a_report_needs_matplotlib(content, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for name in ("report", "plots"):
        monkeypatch.delitem(sys.modules, f"relica.games.hunt.balance.{name}", raising=False)
    directory = content(keep="potions.healing")

    with pytest.raises(SetupError, match=r"--report needs `pip install matplotlib`"):
        command.simulate(quick=True, content=directory, report=tmp_path / "report.html")
    assert not capsys.readouterr().out, "it says so before it plays"
    command.simulate(quick=True, content=directory)
    assert "1 of 1 criteria hold" in capsys.readouterr().out


def test_a_report_that_cannot_be_saved_is_one_line_after_the_results(content, simulate, tmp_path):
    target = tmp_path / "missing" / "report.html"
    done = simulate("--content", content(keep="potions.healing"), "--report", target)

    assert done.returncode == 1
    assert "1 of 1 criteria hold" in done.stdout
    assert done.stderr == f"relica: cannot write {target}: No such file or directory\n"
