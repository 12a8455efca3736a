"""Whether a page's controls fit."""

_OVERLAPS = """elements => {
    const boxes = elements.map((each) => [each.id || each.className, each.getBoundingClientRect()])
        .filter(([, box]) => box.width);
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    return boxes.flatMap(([name, box], n) => [
        ...(box.left < 0 || box.right > innerWidth ? [`${name} and the edge`] : []),
        ...boxes.slice(n + 1).filter(([, b]) => meet(box, b)).map(([b]) => `${name} and ${b}`),
    ]);
}"""


def overlaps(page, selector):
    """The pairs of these that cover one another, and those that stick out of the window."""
    return page.locator(selector).evaluate_all(_OVERLAPS)
