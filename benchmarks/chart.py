"""One bar chart, in colours that can be read on a light page and on a dark one."""

from html import escape

from benchmarks.gateways import THREADLINE
from benchmarks.report import GATEWAYS, amount
from benchmarks.workloads import TARGETS

PANELS = (
    ("slack-one", "first_word"),
    ("slack-one", "mean_lag"),
    ("slack-200", "processor"),
    ("telegram-200", "processor"),
    ("slack-200", "acknowledgement_99"),
    ("slack-200", "megabytes"),
)
_INK, _OURS, _THEIRS = "#737c87", "#2f81f7", "#8b949e"
_WIDTH, _HEIGHT, _NAME, _BAR, _ROW = 400, 112, 88, 215, 22


def draw(results):
    targets = {(each.workload, each.figure): each for each in TARGETS}
    height = _HEIGHT * (len(PANELS) // 2) + 20
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * _WIDTH} {height}" role="img" '
        f'width="{2 * _WIDTH}" font-family="system-ui, sans-serif" font-size="13" fill="{_INK}">',
        "<title>Threadline beside Chat SDK and its Python port</title>",
    ]
    for index, key in enumerate(PANELS):
        parts.append(f'<g transform="translate({index % 2 * _WIDTH} {index // 2 * _HEIGHT})">')
        parts += [*_panel(targets[key], results[key[0]]), "</g>"]
    note = (
        "Shorter is better. One run against simulated platforms; only Threadline stores messages."
    )
    return "\n".join([*parts, f'<text y="{height - 8}">{note}</text>', "</svg>", ""])


def _panel(target, trials):
    values = {name: getattr(trials[name], target.figure) for name in GATEWAYS}
    yield f'<text y="16" font-weight="600">{escape(target.title)}</text>'
    for row, (name, value) in enumerate(values.items()):
        top, length = 28 + row * _ROW, max(2, min(_BAR, _BAR * value / max(values.values())))
        colour = _OURS if name == THREADLINE else _THEIRS
        yield f'<text y="{top + 12}">{name}</text>'
        yield f'<rect x="{_NAME}" y="{top}" width="{length:.0f}" height="15" fill="{colour}"/>'
        label = amount(value, target.unit)
        yield f'<text x="{_NAME + length + 6:.0f}" y="{top + 12}">{label}</text>'
