from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.graph.layout import WIDTH, Edge, lay_out

PAIRS = st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), max_size=25, unique=True)


def placed(pairs):
    heights = {str(n): 40 + n for n in sorted({0, *(end for pair in pairs for end in pair)})}
    layout = lay_out(heights, [Edge(str(source), str(target)) for source, target in pairs])
    return layout.heights, layout


@settings(max_examples=40)
@given(PAIRS)
def test_boxes_never_overlap_and_no_edge_passes_through_one(pairs):
    heights, layout = placed(pairs)
    spans = [(x, y, y + heights[name]) for name, (x, y) in layout.boxes.items()]
    assert all(x > 0 and top > 0 and x + WIDTH < layout.width and end < layout.height for x, top, end in spans)
    for upper, lower in combinations(sorted(spans), 2):
        assert upper[0] != lower[0] or upper[2] < lower[1]
    for x, y in (point for route in layout.routes for point in route[1:-1]):
        assert not any(left <= x <= left + WIDTH and top <= y <= end for left, top, end in spans)


@settings(max_examples=40)
@given(PAIRS)
def test_without_a_cycle_every_edge_runs_to_the_right(pairs):
    _, layout = placed({(max(pair), min(pair)) for pair in pairs if pair[0] != pair[1]})
    assert all(route[0][0] < route[-1][0] for route in layout.routes)


@settings(max_examples=40)
@given(PAIRS)
def test_no_two_edges_share_a_point(pairs):
    points = [point for route in placed(pairs)[1].routes for point in route]
    assert len(set(points)) == len(points)


def test_edges_that_need_not_cross_do_not():
    _, layout = placed([(0, 5), (1, 4), (2, 3), (3, 8), (4, 6), (5, 7)])
    for one, other in combinations(layout.routes, 2):
        assert one[0][0] != other[0][0] or (one[0][1] < other[0][1]) == (one[-1][1] < other[-1][1])
