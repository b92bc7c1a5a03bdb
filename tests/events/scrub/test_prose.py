import pytest

from bridge.events.scrub.prose import MAX_ERROR_CHARS, MAX_PROSE_CHARS, scrub_error, scrub_prose


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Duplicate entry 'pat@example.com' for key 'email'", "Duplicate entry '***'"),
        ("syntax error near 'a' and b = 'pw'' at line 1", "syntax error near '***'"),
        ("syntax error near 'pw' and b = 'c' at line 1", "syntax error near '***' at line 1"),
        ("bad literal 'one\ntwo' here", "bad literal '***'"),
        ('invalid input for integer: "pw"\nHINT: cast it', "invalid input for integer: '***'\nHINT: cast it"),
        ("Key (email)=(pat@example.com) already exists.", "Key (email)= ***"),
        ("null in a\nFailing row contains (1, pat).", "null in a"),
        ('column "a" does not exist\nLINE 2: ...pw and b', 'column "a" does not exist\nLINE 2: ***'),
        ("deadlock\n[SQL: update t]\n[parameters: (1, pw)]", "deadlock"),
        ("cannot resolve a;\nFilter (pin#12 = pw)\n+- Relation", "cannot resolve a;"),
        ("failed: select $$pw$$ /* pw */ -- pw", "failed: select *** *** -- ***"),
        ("Bad int64 value: pw", "Bad int64 value: ***"),
        ("can't reach postgres://etl:p'w@db/shop: timeout", "can't reach postgres://db/shop: timeout"),
        ("IOException: gone\n\tat a.B.c(B.java:1)\n\t... 3 more\nCaused by: x", "IOException: gone\nCaused by: x"),
        ('Traceback (most recent call last):\n  File "a.py", line 1\n    f(pw)\nOSError: full', "OSError: full"),
    ],
)
def test_an_error_keeps_its_cause_and_loses_its_values(message, kept):
    assert scrub_error(message) == kept


@pytest.mark.parametrize(
    "message",
    [
        "division by zero",
        "Table 'shop.orders' doesn't exist",
        'relation "shop"."password_resets" does not exist',
        "The token is expired",
        "Task #3 failed 4 times",
        "Command `dbt build` failed at 10:56:31.496159",
    ],
)
def test_an_error_without_values_is_untouched(message):
    assert scrub_error(message) == message


@pytest.mark.parametrize(
    "text",
    [
        "The user's password, hashed with 'bcrypt'.",
        "Primary key: id. Basic information on password_resets: one row each.",
        "Ask pat@example.com, or see https://wiki.example.com/a?page=7.",
        "Bearer bonds, partitioned as gs://lake/dt=2026/",
    ],
)
def test_an_honest_description_is_untouched(text):
    assert scrub_prose(text) == text


def test_a_cut_never_leaves_half_a_uri():
    text = "a " * (MAX_PROSE_CHARS // 2 - 12) + "postgres://etl:hunter2hunter2@db"
    assert scrub_prose(text).endswith("a a …")


def test_an_error_is_bounded():
    assert MAX_ERROR_CHARS - 10 < len(scrub_error("no luck " * 10_000)) <= MAX_ERROR_CHARS
