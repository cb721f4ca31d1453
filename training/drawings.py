"""Makes the drawing recogniser's weights: python -m training.drawings DATA_FOLDER. It needs PyTorch."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import pad

from installation.drawings.finder import FEWEST_MARKS, Moment, Trail
from installation.drawings.recogniser import DILATIONS, SURE_MARKS, WEIGHTS, Singles, measure
from installation.model import Track
from training.drawing_examples import Example, ExampleMaker, real_walks

SEED = 0
WIDTH = 48  # channels
EXAMPLES = 2200  # for each share below
EPOCHS = 3
BATCH = 96  # windows
LEARNING_RATE = 5e-3
FALSE_FLAG_WEIGHT = 3.0  # few visitors draw, so an ordinary walk that lights up costs more than a drawing that does not
ROUTE_WEIGHT = 2.0  # only a quarter of the windows say anything about routes
EDGE_SECONDS = 0.1  # a drawing is labelled this much longer at each end, since a gap in it shows more than a stub
RECOGNISABLE = 0.6  # the share of a drawing's time after which it should be recognised


class LabelledWindow(NamedTuple):
    measures: Singles
    drawn: Singles  # by mark
    holds_drawing: float  # NaN where it has only begun
    route: float  # NaN where that is open, as it is for the beginning of a heart


class TrainableRecogniser(nn.Module):
    """What `recogniser.recognise` does, for many windows at once."""

    def __init__(self, measures: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(measures, WIDTH), nn.Linear(WIDTH, 2)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)

    def forward(self, measures: Tensor, present: Tensor) -> Tensor:
        hidden = self.first(measures)
        for layer, away in zip(self.layers, DILATIONS, strict=True):
            hidden = hidden * present[..., None]
            padded = pad(hidden, (0, 0, away, away))
            hidden = hidden + layer(torch.cat([hidden, padded[:, : -2 * away], padded[:, 2 * away :]], 2)).relu()
        return self.last(hidden)

    def save(self, path: Path) -> None:
        arrays = {}
        for number, layer in enumerate([self.first, *self.layers, self.last]):
            weights = layer.weight.detach().numpy().T
            arrays[f"weights{number}"] = np.hstack(np.vsplit(weights, 3)) if layer in self.layers else weights
            arrays[f"bias{number}"] = layer.bias.detach().numpy()
        np.savez_compressed(path, **{name: np.ascontiguousarray(array) for name, array in arrays.items()})


def queries(track: Track) -> tuple[Trail, list[tuple[float, Moment]]]:
    trail = Trail(track)
    return trail, [(t, moment) for t, moment, _ in trail.add(track)]


def windows(example: Example, rng: np.random.Generator) -> Iterator[LabelledWindow]:
    """A few of the windows that the finder would ask about."""
    trail, moments = queries(example.track)
    if not moments:
        return
    if example.span is None:
        start = end = -np.inf
        turning = [t for t, moment in moments if moment == Moment.TURNING]
        chosen = set(rng.choice(turning, 2).tolist() if turning else [])
    else:
        start, end = example.span
        late = start + (end - start) * rng.uniform(RECOGNISABLE, 1)
        chosen = {late, rng.uniform(start, end + 4), rng.uniform(end + 2, end + 10)}
    for t in sorted(chosen):
        marks = trail.window(t)
        if len(marks.t) >= FEWEST_MARKS:
            drawn = (marks.t >= start - EDGE_SECONDS) & (marks.t <= end + EDGE_SECONDS)
            holds = 0 if example.span is None else 1 if t >= start + RECOGNISABLE * (end - start) else np.nan
            route = np.nan if example.route is None or (holds != 1 and not example.route) else example.route
            yield LabelledWindow(measure(marks), drawn.astype(np.float32), holds, route)


def all_windows(data: Path, examples: int) -> list[LabelledWindow]:
    maker = ExampleMaker.of(data, "fitting", SEED)
    walks = [track for tracks in real_walks(data, "fitting").values() for track in tracks]
    turning = [
        track for track in walks if len(track.t) > 4 and queries(track)[1]
    ]  # the finder never asks about the others

    def any_turning() -> Track:
        return turning[maker.rng.integers(len(turning))]

    shares: list[tuple[Callable[[], Example], int]] = [
        (maker.pen_drawing, 9),
        (maker.made_up_drawing, 9),
        (maker.route, 3),
        (lambda: maker.varied(any_turning()), 13),
        (lambda: maker.crossed(any_turning(), any_turning()), 6),
        (maker.errand, 9),
        (maker.stroll, 4),
        (maker.far_off, 3),
        (maker.tracking_error, 3),
    ]
    return [window for make, share in shares for _ in range(share * examples) for window in windows(make(), maker.rng)]


def batches(windows: list[LabelledWindow], rng: np.random.Generator) -> Iterator[list[Tensor]]:
    """Windows of about one length go together, so that little is padding."""
    order = np.argsort([len(window.drawn) * rng.uniform(0.85, 1.15) for window in windows])
    for first in rng.permutation(range(0, len(order), BATCH)):
        measures, drawn, holds, route = zip(*(windows[n] for n in order[first : first + BATCH]), strict=True)
        by_mark = [measures, drawn, [np.ones_like(marks) for marks in drawn]]
        padded = [nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, one)), batch_first=True) for one in by_mark]
        yield [*padded, torch.tensor(holds).float(), torch.tensor(route).float()]


def loss_of(said: Tensor, drawn: Tensor, present: Tensor, holds: Tensor, route: Tensor) -> Tensor:
    by_mark = (cross_entropy(said[..., 0], drawn, reduction="none") * present).sum(1) / 20
    certainty = said[..., 0].masked_fill(present == 0, -50).topk(SURE_MARKS).values.mean(1)
    by_window = cross_entropy(certainty, holds.nan_to_num(), reduction="none") * holds.isfinite()
    routed = (said[..., 1] * drawn).sum(1) / drawn.sum(1).clamp(min=1)
    by_route = cross_entropy(routed, route.nan_to_num(), reduction="none") * route.isfinite() * (drawn.sum(1) > 0)
    return (by_mark + by_window * torch.where(holds == 0, FALSE_FLAG_WEIGHT, 1) + ROUTE_WEIGHT * by_route).mean()


def fit(windows: list[LabelledWindow], epochs: int) -> TrainableRecogniser:
    torch.manual_seed(SEED)
    rng, network = np.random.default_rng(SEED), TrainableRecogniser(windows[0].measures.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    steps = epochs * -(-len(windows) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for epoch in range(epochs):
        losses = []
        for measures, drawn, present, holds, route in batches(windows, rng):
            loss = loss_of(network(measures, present), drawn, present, holds, route)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"Pass {epoch + 1} of {epochs}: loss {np.mean(losses):.3f}", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds walks/, days/ and drawings/")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    parser.add_argument("--examples", type=int, default=EXAMPLES)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # more threads would add up in another order, and give other weights
    found = all_windows(arguments.data, arguments.examples)
    print(f"Fitting to {len(found):,} windows.", flush=True)
    fit(found, arguments.epochs).save(arguments.output)
    print(f"The weights are in {arguments.output}.")


if __name__ == "__main__":
    main()
