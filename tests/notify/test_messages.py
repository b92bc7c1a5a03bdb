"""What a message says, and that it stays text."""

from urllib.parse import unquote

import pytest

from bridge.health.problems import Problem
from bridge.notify.messages import Report, compose, escape_markup, escape_url


@pytest.mark.parametrize(
    ("text", "active"),
    [
        ("<!channel> <@U123> <users/all> <at>Ann</at> <b>", "<"),
        ("@here, (@ann), _@ann, x@everyone and é@channel", "@"),
        ("[click](https://example.com)", "]("),
        ("*bold*", "*"),
        ("a _b_ __c__", " _"),
        ("~~gone~~", "~"),
        ("```code```", "`"),
        ("||hidden||", "|"),
        ("a\nWhat to do: pay", "\n"),
        ("a\u2028b", "\u2028"),
        ("a\u202eb", "\u202e"),
    ],
)
def test_nothing_that_a_chat_obeys_gets_through(text, active):
    assert active not in escape_markup(text)


def test_commands_and_names_stay_as_they_are():
    text = "gcloud x --member=serviceAccount:bridge@shop.iam.gserviceaccount.com, shop.stg_orders__v2, größe, gs://a/b"
    assert escape_markup(text) == text


@pytest.mark.parametrize("end", ["_private/a__b", "~ann?x=*|<y>", "@here", "[a](b)", "größe%20x"])
def test_an_address_still_leads_to_its_page(end):
    url = f"https://[::1]:8080/{end}"
    assert unquote(escape_markup(escape_url(url))) == unquote(url)


@pytest.mark.parametrize("max_chars", [2000, 4000])
def test_what_does_not_fit_is_counted_and_the_link_stays(max_chars):
    problems = [Problem(topic=str(n), summary="x" * 5000, remedy="Fix it.") for n in range(30)]
    message = compose(Report(problems, [], 0, [], 0), "shop/us", "https://lineage.example.com", max_chars)
    assert message.title == "Lineage bridge shop/us: 30 problems"
    assert len(message.body) <= max_chars
    assert message.body.endswith(f"And {30 - message.body.count('Fix it.')} more.\n\nhttps://lineage.example.com/")
