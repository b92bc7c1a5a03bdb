import pytest
from markdown_it import MarkdownIt

from bridge.cli.lineage.markdown import MAX_CHARACTERS, impact_report
from bridge.cli.terminal import plain
from tests.support.ledger import AWKWARD_NAMES


def answer(*names):
    named = [{"name": name, "certain": True} for name in names]
    lists = dict.fromkeys(("datasets", "jobs", "owners", "dashboards", "untraced"), named)
    return {"dataset": names[0], "column": None, "tag": None, "columns": [], "truncated": False, **lists}


@pytest.mark.parametrize(
    "name", [*AWKWARD_NAMES[:-1], "``x` [a](https://example.com) @team", "`", "a|b\n# c"], ids=ascii
)
def test_a_name_stays_text(name):
    blocks = MarkdownIt().parse(impact_report([answer(name)], {name: ""}, None))
    inline = [token for block in blocks for token in block.children or ()]
    assert [token.content for token in inline if token.type == "code_inline"] == [plain(name)] * 8
    assert {token.type for token in inline} == {"text", "code_inline", "strong_open", "strong_close"}


def test_a_long_report_fits_a_comment_and_keeps_every_summary():
    report = impact_report([answer(*(f"{n}{'x' * 500}{m}" for m in range(99))) for n in range(30)], {}, None)
    assert len(report) < MAX_CHARACTERS + 100
    assert report.count("affects **99 datasets") == 30
    assert "- and 74 more" in report
