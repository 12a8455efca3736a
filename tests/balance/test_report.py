import re
from xml.etree import ElementTree

NAME = "<script>alert(1)</script> & <b>co"


def test_the_report_plots_every_reading_marks_breaches_and_keeps_names_as_text(
    content, simulate, tmp_path
):
    renamed = ("world", "Sunny Verge", NAME)
    immortal = ("balance", r"sunny_verge = \d+", "sunny_verge = 100000")
    directory = content(renamed, immortal, keep="kills.party")

    done = simulate("--quick", "--content", directory, "--report", tmp_path / "report.html")

    assert done.returncode == 1
    page = (tmp_path / "report.html").read_text("utf-8")
    dots = ElementTree.fromstring(re.search("<svg.*</svg>", page)[0]).findall("circle")
    assert len(dots) == 31
    assert [dot.findtext("title") for dot in dots if dot.get("class")] == [f"{NAME}: inf"]
    assert not re.search("<script|<b>co|src=|url\\(|https?:", page)


def test_a_report_that_cannot_be_saved_is_one_line_after_the_results(content, simulate, tmp_path):
    target = tmp_path / "missing" / "report.html"
    done = simulate("--content", content(keep="potions.healing"), "--report", target)

    assert done.returncode == 1
    assert "1 of 1 criteria hold" in done.stdout
    assert done.stderr == f"relica: cannot write {target}: No such file or directory\n"
