"""What each element becomes, and what is neutralized."""

import pytest

from adapters.markdown import literal, render
from tests.markdown.support import MARKDOWNS, MARKUPS, seen

TABLE = "| Port | Due |\n|---|--:|\n| Tórshavn | **7** |"
GRID = "Port     | Due\n---------|----\nTórshavn | 7"


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("whatsapp", "**Due** *today* ~~Friday~~, bay `K*7`", "*Due* _today_ ~Friday~, bay `K*7`"),
        ("whatsapp", "# A **big** day\n\n* one\n* two", "*A big day*\n\n- one\n- two"),
        ("whatsapp", "**two\nlines**", "*two*\n*lines*"),
        ("whatsapp", "[map](https://e.example/m)", "map (https://e.example/m)"),
        ("whatsapp", literal("rm *a* b_c"), "rm *\u200ba* b_c"),
        ("whatsapp", TABLE, f"```\n{GRID}\n```"),
        ("plain", TABLE, "Port | Due\nTórshavn | 7"),
        ("plain", "1. a\n1. b\n   - c\n\n> d", "1. a\n2. b\n   • c\n\n> d"),
        ("plain", "3. a\n2. b\n1. c", "3. a\n2. b\n1. c"),
        ("plain", "[https://e.example](https://e.example)", "https://e.example"),
        ("plain", "|a|\n|-|\n|b|c|", "a\nb |c"),
        ("plain", '```print("hi")\nnext\n```', 'print("hi")\nnext'),
        ("plain", "one\r\ntwo\ud800", "one\ntwo\ufffd"),
        ("telegram-html", "**a** _b_ `<c>`", "<b>a</b> <i>b</i> <code>&lt;c&gt;</code>"),
        ("telegram-html", "**注意：**这是", "<b>注意：</b>这是"),
        ("telegram-html", "```py\nx\n```", '<pre><code class="language-py">x</code></pre>'),
        ("telegram-html", "> a\n> > b", "<blockquote>a\n\nb</blockquote>"),
        ("telegram-html", TABLE, f"<pre>{GRID}</pre>"),
        ("telegram-html", "@ilka /new `@x`", "@\u200bilka /\u200bnew <code>@x</code>"),
        ("telegram-plain", "/usr/bin https://e.example/@al", "/usr/bin https://e.example/@al"),
        ("telegram-rich", "$5 ==a== ||b|| `$c`", "\\$5 =\\=a=\\= |\\|b|\\| `$c`"),
        ("telegram-rich", "<tg-button>", "&lt;tg-button>"),
        ("slack", "<!here> `<@U1>`", "&lt;\u200b!here> `<\u200b@U1>`"),
        ("slack", "a<b & c (v1.2).", "a<b & c (v1.2)."),
        ("slack", TABLE, "| Port | Due |\n| --- | --: |\n| Tórshavn | **7** |"),
        ("slack", "![map](https://e.example/m.png)", "[map](https://e.example/m.png)"),
        ("slack", "[x](tg://user?id=1)", "x (tg://user?id=1)"),
        ("slack", "~~~\n```\n~~~", "````\n```\n````"),
        ("slack-plain", "<!here> & co", "&lt;!here&gt; &amp; co"),
        ("teams", "<at>Al</at>\nnext", "&lt;at>Al&lt;/at>  \nnext"),
        ("webex", TABLE, f"```\n{GRID}\n```"),
        ("gmail", "a\nb\n\n3. c", '<p>a<br>\nb</p>\n\n<ol start="3"><li>c</li></ol>'),
    ],
)
def test_an_element_is_written_in_the_platforms_way(name, source, expected):
    assert render(source, MARKUPS[name]) == expected


@pytest.mark.parametrize("name", MARKUPS)
@pytest.mark.parametrize(
    "prose",
    [
        "so a<b & c (v1.2).",
        "List<String> and <div>",
        "snake_case_name, 2*3*4 and ~5 to ~9",
        "Ilka <ilka@alder.example>",
        "https://e.example/_a_/__init__.py?b=1&c=2",
        "C:\\Users\\ilka costs $5",
        "[1]: https://e.example",
        "first line\nsecond line",
    ],
)
def test_ordinary_prose_reads_as_written(name, prose):
    if name in MARKDOWNS and "__init__" in prose:  # left to the platform's own link detection
        assert render(prose, MARKUPS[name]) == prose
    else:
        assert seen(name, render(prose, MARKUPS[name])).strip() == prose


@pytest.mark.parametrize("name", MARKUPS)
@pytest.mark.parametrize("source", ["#", ">", "```", "[]()", "&#32;"])
def test_an_answer_that_is_only_markup_is_shown_as_written(name, source):
    assert seen(name, render(source, MARKUPS[name])).strip() == source


def test_telegram_gets_a_table_of_over_twenty_columns_as_code():
    def table(columns):
        return render("|a" * columns + "\n" + "|-" * columns, MARKUPS["telegram-rich"])

    assert table(20).startswith("| a |")
    assert table(21).startswith("```\na | a")


def test_deep_nesting_is_flattened():
    source = "".join(f"{'  ' * depth}- w{depth}\n" for depth in range(40))
    lines = render(source, MARKUPS["telegram-rich"]).split("\n")
    assert max(len(line) - len(line.lstrip()) for line in lines) <= 10
    assert [line.split()[-1] for line in lines if line.strip()] == [f"w{n}" for n in range(40)]


@pytest.mark.parametrize(
    "text", ["Done (v1.2), 3 * 4 - ok!", "snake_case a@b.example", "https://e.example/_a_?b&c=1"]
)
def test_literal_leaves_harmless_text_alone(text):
    assert literal(text) == text
