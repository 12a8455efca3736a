"""The page that `--report` writes. It has no script, and loads nothing."""

from html import escape
from itertools import cycle, groupby

from relica.games.hunt.balance.criteria import Verdict, figure, summary
from relica.games.hunt.balance.plots import plot

_PALETTE = ("#2f6fc4", "#d1452f", "#2e9147", "#e08a00", "#1a9ba1", "#8d55cf", "#b5508a", "#666")
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1d232b; background: #f5f6f8;
  max-width: 1240px; margin: auto; padding: 16px 24px }
h2 { text-transform: capitalize; margin: 28px 0 8px } h3 { font-size: 15px; margin: 0 }
section { display: grid; gap: 14px;
  grid-template-columns: repeat(auto-fill, minmax(min(460px, 100%), 1fr)) }
article { background: #fff; border: 1px solid #dde1e7; border-radius: 8px; padding: 12px 16px }
article.broken { border: 2px solid #c4201a } p { margin: 2px 0 6px; color: #525c69 }
nav a { display: inline-block; margin: 2px; padding: 2px 9px; border-radius: 12px;
  background: #dff1e2; color: #17542a; text-decoration: none; font-size: 13px }
nav a.broken { background: #c4201a; color: #fff } p.broken { color: #c4201a }
p span { margin-right: 12px; white-space: nowrap; font-size: 13px }
svg { width: 100%; overflow: visible }
"""


def report_page(verdicts: list[Verdict]) -> str:
    links = "".join(
        f'<a href="#{v.name}" class="{_state(v)}">{v.name}</a>'
        for v in sorted(verdicts, key=lambda verdict: not verdict.breaches)
    )
    sections = "".join(
        f"<h2>{family}</h2><section>{''.join(map(_card, members))}</section>\n"
        for family, members in groupby(verdicts, key=lambda verdict: verdict.family)
    )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Hunt balance</title>'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f"<style>{_STYLE}</style><h1>Hunt balance: {summary(verdicts)}</h1>"
        "<p>Green is the allowed range. Point at a dot for its value.</p>"
        f"<nav>{links}</nav>\n{sections}</html>\n"
    )


def _state(verdict: Verdict) -> str:
    return "broken" if verdict.breaches else "held"


def _card(verdict: Verdict) -> str:
    criterion = verdict.criterion
    series = dict.fromkeys(reading.series for reading in verdict.readings)
    colours = dict(zip(series, cycle(_PALETTE)))
    legend = "".join(
        f'<span><b style="color:{colour}">●</b> {escape(name)}</span> '
        for name, colour in colours.items()
        if name
    )
    breaches = "; ".join(f"{r.label}: {figure(r.value)}" for r in verdict.breaches)
    return (
        f'<article id="{verdict.name}" class="{_state(verdict)}">'
        f"<h3>{escape(criterion.title)} ({escape(criterion.unit)})</h3>"
        f"<p>Measured <b>{verdict.measured}</b>, allowed {verdict.allowed} · {verdict.name}</p>"
        f'{plot(verdict, colours)}<p>{legend}</p><p class="broken">{escape(breaches)}</p></article>'
    )
