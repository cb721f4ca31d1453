"""The verdict file: one row for each track."""

from collections.abc import Iterable
from pathlib import Path

from installation.files import replacing
from installation.model import Verdict

HEADER = "track_id,drawn,score,t_start,t_end,n_points,d_fit,dist,c_rect,c_main,normality,atypical,markov,pursuit"


def write_verdicts(verdicts: Iterable[Verdict], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text("\n".join([HEADER, *map(_row, verdicts), ""]), encoding="utf-8")


def _row(verdict: Verdict) -> str:
    """Of several drawings the row bounds the longest. A track too short for a model has its best score, 0."""
    span = ","
    if verdict.drawings:
        longest = max(verdict.drawings, key=lambda drawing: drawing.t_end - drawing.t_start)
        span = f"{longest.t_start:.3f},{longest.t_end:.3f}"
    return (
        f"{verdict.track_id},{verdict.drawn:d},{verdict.score:.4f},{span},{verdict.n_points},"
        f"{verdict.d_fit:.4f},{verdict.dist:.4f},{verdict.c_rect:.4f},{verdict.c_main:.4f},"
        f"{verdict.normality or 0:.6f},{verdict.atypical:d},{verdict.markov or 0:.4f},{verdict.pursuit or 0:.4f}"
    )
