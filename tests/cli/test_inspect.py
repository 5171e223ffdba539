import json

from tests.cli.program import run

TEXT = (
    "Trial 7\n\ndose;smoker;seen;class\n1,5;yes;01.02.2024;a\n?;Yes;02.02.2024;b\n"
    "3;yes;03.02.2024;a\n4;no\x1b[31m;03.02.2024;a\n5;yes;04.02.2024;\n"
)


def test_json_tells_how_the_file_was_read():
    account = json.loads(run("inspect", "-", "--json", stdin=TEXT).out)
    expected = {"encoding": "utf-8", "separator": ";", "decimal": ",", "header_line": 3}
    expected |= {"rows": 4, "unlabelled_rows": 1, "target": "class", "classes": {"a": 3, "b": 1}}
    assert expected.items() <= account.items()
    assert [(c["type"], c["role"], c["gaps"], c["distinct"]) for c in account["columns"]] == [
        ("numeric", "feature", 1, 3),
        ("categorical", "feature", 0, 2),
        ("date", "feature", 0, 3),
        ("categorical", "target", 0, 2),
    ]


def test_text_shows_the_same_and_cannot_steer_a_terminal():
    out = run("inspect", "-", stdin=TEXT).out
    for part in ("semicolon", "1.5 to 4", "yes (3), no\\x1b[31m (1)", "75.0%", "Skipped line 1"):
        assert part in out
    assert "\x1b" not in out


def test_a_target_that_fit_would_refuse_is_a_warning():
    result = run("inspect", "-", "--target", "dose", "--task", "classes", stdin=TEXT)
    assert result.status == 0
    assert "'dose' is continuous" in result.out


def test_each_option_replaces_a_guess():
    options = "--separator : --decimal comma --no-header --skip 1-2,4 --missing x --encoding ascii"
    text = "one\ntwo\n1,234:7:a\nfour\nx:8:b\n"
    out = run(
        "inspect", "-", "--json", *options.split(), "--categorical", "column2", stdin=text
    ).out
    first, second, _ = json.loads(out)["columns"]
    assert (first["maximum"], first["gaps"], second["levels"]) == (1.234, 1, {"7": 1, "8": 1})
    assert "--skip takes line numbers" in run("inspect", "-", "--skip", "3-1", stdin=text).err
