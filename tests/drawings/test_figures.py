"""A day's drawings are listed once each, with their parts."""

from installation.model import Drawing, Verdict, figures


def test_two_halves_are_one_figure_under_the_lower_track():
    alone, first, second = Drawing(0, 8, 3), Drawing(20, 30, 4, partner=7), Drawing(21, 32, 5, partner=3)
    verdicts = {7: Verdict(7, (second,)), 3: Verdict(3, (alone, first)), 5: Verdict(5)}
    single, shared = figures(verdicts)
    assert (single.track_id, single.index, single.parts) == (3, 0, {3: alone})
    assert (shared.track_id, shared.index, shared.parts) == (3, 1, {3: first, 7: second})
    assert (shared.t_start, shared.t_end, shared.score) == (20, 32, 5)


def test_a_half_whose_partner_is_gone_stands_alone():
    half = Drawing(21, 32, 5, partner=3)
    assert [figure.parts for figure in figures({7: Verdict(7, (half,))})] == [{7: half}]
