"""The verdict file: one row for each track."""

from collections.abc import Iterable
from pathlib import Path

from installation.files import replacing
from installation.model import Verdict

HEADER = (
    "track_id,drawn,score,t_start,t_end,n_points,d_fit,dist,c_rect,c_main,normality,atypical,markov,pursuit"
    ",d_curve,partner"
)


def write_verdicts(verdicts: Iterable[Verdict], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text("\n".join([HEADER, *map(_row, verdicts), ""]), encoding="utf-8")


def _row(verdict: Verdict) -> str:
    """Of several drawings the row describes the longest."""
    longest = max(verdict.drawings, key=lambda drawing: drawing.t_end - drawing.t_start, default=None)
    t_start, t_end, partner = (longest.t_start, longest.t_end, longest.partner) if longest else (None, None, None)
    return (
        f"{verdict.track_id},{verdict.drawn:d},{verdict.score:.4f},{_cell(t_start, '.3f')},{_cell(t_end, '.3f')},"
        f"{verdict.n_points},{verdict.d_fit:.4f},{verdict.dist:.4f},{verdict.c_rect:.4f},{verdict.c_main:.4f},"
        f"{_cell(verdict.normality, '.6f')},{verdict.atypical:d},{_cell(verdict.markov)},{_cell(verdict.pursuit)},"
        f"{_cell(verdict.d_curve)},{_cell(partner, 'd')}"
    )


def _cell(value: float | None, spec: str = ".4f") -> str:
    """What is not known stays empty: 0 would be the best log-likelihood, and the rarest normality."""
    return "" if value is None else format(value, spec)
