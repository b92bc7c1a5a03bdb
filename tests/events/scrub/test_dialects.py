"""Dialects that read a text alike are read once."""

from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.events.scrub.dialects import ANY_DIALECT, _distinct_for, _read

PIECES = [*"'\"`\\[]#$ \nreqaN", "--", "/*", "*/", "//", "$$", "'a'", '"a"', "'''"]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_reading_is_lost(sql):
    def readings(dialects):
        return {str(_read(sql, syntax)) for syntax in dialects}

    assert readings(_distinct_for(sql, ANY_DIALECT)) == readings(ANY_DIALECT)


def test_a_list_of_plain_strings_is_read_once():
    assert len(list(_distinct_for("select a from t where k in ('1', '2')", ANY_DIALECT))) == 1
