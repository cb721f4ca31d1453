"""Trains the detector's network on made-up pictures alone: `python -m training.detector`. See docs/detection.md."""

import argparse
import gc
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from installation.detection.network import (
    ANCHOR,
    CELL,
    CUE_CELL,
    FAINTEST_PEAK,
    SCALE,
    WEIGHTS,
    Answer,
    best_scale,
    cues,
    shown,
)
from installation.simulator.training.pictures import MOST_PEOPLE, SIDE, training_picture

STEPS, BATCH, FRESH = 28_000, 64, 4  # each step makes FRESH pictures, and draws its batch from the latest KEPT
KEPT = 8000 * FRESH
LEARNING_RATE, WEIGHT_DECAY, WARM_UP = 4e-3, 0.07, 100
SCALES = 13.5, 32  # pixels a metre; people are judged only between these, which hold all that the detector shows it
# How far off the cues are. Under a low camera, a small slip in its height or its lens misjudges people's size by much.
CUE_DOUBT, SIZE_DOUBT, SIZE_DOUBT_NEARBY = 0.09, 0.13, 0.22
PEAK_WIDTH, NEAR = 0.11, 0.35  # metres in the picture: of the heat around an anchor, and of a peak that counts as right
PLAINLY_SHOWN, UNSEEN = 0.045, 0.01  # square metres of a person; between the two, neither answer is wrong


def layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = layer(width, width), layer(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.second(F.relu(self.first(x))))


class Network(nn.Module):
    """Halves the picture three times, to see a whole person at once, and comes one step back up to place them."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(layer(6, 24, 2), nn.ReLU(), layer(24, 48, 2), nn.ReLU(), Residual(48))
        self.down, self.cued = layer(48, 96, 2), nn.Sequential(nn.Conv2d(5, 32, 1), nn.ReLU(), nn.Conv2d(32, 96, 1))
        self.coarse = nn.Sequential(Residual(96), Residual(96), nn.Conv2d(96, 48, 1), nn.Upsample(scale_factor=2))
        self.placing = nn.Sequential(nn.ReLU(), layer(48, 48), nn.ReLU(), layer(48, 48), nn.ReLU())
        self.answer = nn.Linear(48, 4 * len(Answer._fields))
        self.answer.bias.data[:4] = -4  # nearly every cell is empty

    def forward(self, picture: Tensor, cue_cells: Tensor) -> Tensor:
        """Channels come last, in and out, as OpenCV and the processor's 8-bit arithmetic both have them."""
        fine = self.fine((picture.float() - 128).div_(64).permute(0, 3, 1, 2))
        coarse = self.coarse(F.relu(self.down(fine) + self.cued(cue_cells.permute(0, 3, 1, 2))))
        return self.answer(self.placing(fine + coarse).permute(0, 2, 3, 1))


def example(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A picture as the network sees it, its cues, and the right answer."""
    spread, zoom = np.exp(random.uniform(-0.32, 0.3)), random.uniform(0.6, 1.05)
    picture = training_picture(random, lambda distance: SCALE * spread * (best_scale(distance) / SCALE) ** zoom, ANCHOR)
    view = picture.viewpoint

    def raised(xy: np.ndarray, height: float) -> np.ndarray:
        return np.column_stack([xy, np.full(len(xy), height)])

    def middles(cell: int) -> np.ndarray:
        return np.mgrid[:SIDE:cell, :SIDE:cell][::-1].reshape(2, -1).T + (cell - 1) / 2

    cue_cells = cues(lambda xy, z: view.pixels(raised(xy, z)), view.standing_at(middles(CUE_CELL), ANCHOR))
    cue_cells = cue_cells.reshape(SIDE // CUE_CELL, SIDE // CUE_CELL, -1)
    scale = SCALE * np.exp(cv2.resize(cue_cells[..., 3], (SIDE // CELL, SIDE // CELL)).ravel() / 2)
    judged = (scale > SCALES[0]) & (scale < SCALES[1] * best_scale(view.position[2] / np.cos(view.tilt)) / SCALE)

    anchors, cells = view.pixels(raised(picture.xy, ANCHOR)) @ [1, 1j], middles(CELL) @ [1, 1j]
    plain = np.append(anchors[picture.shown >= PLAINLY_SHOWN], 1e3)
    doubtful = anchors[(picture.shown < PLAINLY_SHOWN) & (picture.shown > UNSEEN)]
    nearest = np.abs(plain[:, None] - cells).argmin(axis=0)
    offset = plain[nearest] - cells
    metres = np.abs(offset) / scale
    heat = np.minimum(np.exp(-((metres / PEAK_WIDTH) ** 2) / 2), 0.99)
    heat[np.maximum(np.abs(offset.real), np.abs(offset.imag)) <= CELL / 2] = 1
    judged &= (np.abs(doubtful[:, None] - cells) > NEAR * scale).all(axis=0) | (heat > 0.3)
    body = cv2.resize(picture.bodies, None, None, 1 / CELL, 1 / CELL, cv2.INTER_AREA).ravel() / 255
    truth = np.array([heat, offset.real, offset.imag, (nearest + 1) * (metres < NEAR), body, judged], np.float16)
    return shown(picture.frame, picture.background), cue_cells, truth.reshape(-1, SIDE // CELL, SIDE // CELL)


class FreshPictures(torch.utils.data.Dataset):
    """The new pictures for each step, which depend on nothing but the seed and the step's number."""

    def __init__(self, seed: int, steps: int) -> None:
        self.seed, self.steps = seed, steps

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.seed, step])
        return [np.array(part) for part in zip(*(example(random) for _ in range(FRESH)), strict=True)]


def varied(pictures: Tensor, cue_cells: Tensor, truth: Tensor, mirrored: bool) -> tuple[Tensor, Tensor, Tensor]:
    """A picture is used over a dozen times, each time in another light, and with cues as wrong as a real site's."""
    if mirrored:
        pictures, cue_cells, truth = pictures.flip(2), cue_cells.flip(2), truth.flip(3)
        cue_cells[..., 0] *= -1
        truth[:, 1] *= -1
    light, doubt = torch.randn(len(pictures), 1, 1, 5), torch.randn(len(pictures), 1, 1, 6)
    contrast = torch.exp(0.12 * light[..., 4:])
    lift = F.pad(12 * light[..., 3:4] + 3 * light[..., :3], (0, 3))  # of the frame, and not of its difference
    pictures = pictures.float().mul_(contrast).add_(128 * (1 - contrast) + lift).clamp_(0, 255)
    leeway = torch.full_like(light, CUE_DOUBT)
    leeway[..., 3] = SIZE_DOUBT + SIZE_DOUBT_NEARBY * cue_cells[..., 4].mean((1, 2), keepdim=True)
    return pictures, cue_cells + leeway * doubt[..., :5] * torch.exp(0.6 * doubt[..., 5:]), truth.float()


def shuffle_sides(pictures: Tensor, cue_cells: Tensor, truth: Tensor) -> None:
    """Give half of the pictures the right side of another: in use, the network is shown patches packed side by side."""
    seam, some = CUE_CELL * int(torch.randint(2, SIDE // CUE_CELL - 1, ())), len(pictures) // 2
    answers = truth[:some, ..., seam // CELL :]
    answers[:, 3] += MOST_PEOPLE * (answers[:, 3] > 0)  # they are other people than those on the left
    for side in pictures[:some, :, seam:], cue_cells[:some, :, seam // CUE_CELL :], answers:
        side[:] = side.roll(1, 0)
    truth[:some, -1, :, seam // CELL - 2 : seam // CELL + 2] = 0  # whoever the seam cuts in two is not judged


def losses(blocks: Tensor, cue_cells: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The loss, and for the log the F1 score of the confident peaks."""
    answer = Answer(*F.pixel_shuffle(blocks.permute(0, 3, 1, 2), 2).float().contiguous().unbind(1))
    heat, right, down, person, body, judged = truth.unbind(1)
    anchors = (heat == 1) * judged
    people = anchors.sum().clamp(min=1)

    # The focal loss of CenterNet (Zhou, Wang and Krähenbühl, 2019).
    p = answer.heat.sigmoid()
    missed = anchors * (1 - p) ** 2 * F.softplus(-answer.heat)
    invented = judged * (1 - heat) ** 4 * p**2 * F.softplus(answer.heat)
    error = torch.stack([answer.right - right, answer.down - down])
    misplaced = judged * heat * error.abs().sum(0)

    # Of the network's own peaks, each person's highest is right, and all others are wrong.
    found = answer.heat.detach()
    peaks = (found == F.max_pool2d(found, 3, 1, 1)) * (found > FAINTEST_PEAK) * judged
    height, owner = (p.detach() * peaks).flatten(1), person.long().flatten(1)
    highest = height.new_zeros(len(height), 2 * MOST_PEOPLE + 2).scatter_reduce(1, owner, height, "amax")
    right_peaks = ((height == highest.gather(1, owner)) & (owner > 0)).view_as(peaks) * peaks
    misjudged = peaks * F.binary_cross_entropy_with_logits(answer.confidence, right_peaks, reduction="none")
    up = F.normalize(
        F.interpolate(cue_cells[..., :2].permute(0, 3, 1, 2), scale_factor=CUE_CELL // CELL), dim=1
    ).transpose(0, 1)
    x, y = error.detach()
    across, along = (x * up[1] - y * up[0]).abs(), (x * up[0] + y * up[1]).abs()
    spread = sum(
        size * torch.exp(-log.clamp(min=-3)) + log for size, log in ((across, answer.across), (along, answer.along))
    )

    loss = (missed + invented + 0.04 * misplaced + 0.3 * misjudged + 0.1 * right_peaks * spread).sum() / people
    sure = peaks * (answer.confidence > 0)
    score = 2 * (sure * right_peaks).sum() / (sure.sum() + people)
    return loss + 3 * F.binary_cross_entropy_with_logits(answer.body, body), score


def optimisers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon learns from fewer pictures than Adam does. It takes only matrices, so it gets flat views of the kernels."""
    kernels, others = [], []
    for weight in network.parameters():
        weight.grad = torch.zeros_like(weight)
        if weight.shape[2:] == (3, 3):
            kernels.append(weight.detach().permute(0, 2, 3, 1).view(len(weight), -1))
            kernels[-1].grad = weight.grad.permute(0, 2, 3, 1).view(len(weight), -1)
        else:
            others.append(weight)
    return [
        torch.optim.Muon(kernels, LEARNING_RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=0.01, fused=True),
    ]


def train(seed: int, steps: int) -> Network:
    """One core learns while the other paints. With more threads, sums would be rounded in another order each time."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    network = Network().to(memory_format=torch.channels_last)
    learners, in_16_bits = optimisers(network), torch.cpu.get_capabilities().get("avx512_bf16", False)
    gc.freeze()  # or the painter spends a sixth of its time looking through PyTorch's objects for garbage
    loader = torch.utils.data.DataLoader(FreshPictures(seed, steps), None, num_workers=1, prefetch_factor=8)
    started, kept, progress = time.perf_counter(), [], torch.zeros(2)
    for step, fresh in enumerate(loader):
        kept = kept or [part.new_empty(KEPT, *part.shape[1:]) for part in fresh]
        for store, part in zip(kept, fresh, strict=True):
            store[step * FRESH % KEPT :][:FRESH] = part
        chosen = torch.randint(min((step + 1) * FRESH, KEPT), (BATCH,))
        pictures, cue_cells, truth = varied(*(store[chosen] for store in kept), mirrored=step % 2 == 1)
        shuffle_sides(pictures, cue_cells, truth)
        with torch.autocast("cpu", torch.bfloat16, in_16_bits):
            blocks = network(pictures, cue_cells)
        loss, score = losses(blocks, cue_cells, truth)
        network.zero_grad(set_to_none=False)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        for learner in learners:
            learner.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / WARM_UP, 1 - step / steps)
            learner.step()
        progress.lerp_(torch.stack([loss.detach(), score]), max(0.01, 1 / (step + 1)))
        if (step + 1) % max(steps // 20, 1) == 0:
            seconds = time.perf_counter() - started
            print(f"step {step + 1}: loss {progress[0]:.3f}, F1 {progress[1]:.3f}, {seconds:.0f} s", flush=True)
    return network.to(memory_format=torch.contiguous_format).eval()


class Samples:
    """Pictures from which the range of each layer's values is measured."""

    def __init__(self) -> None:
        self._batches = (FreshPictures(seed=1, steps=1)[step] for step in range(48))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"picture": pictures, "cues": cue_cells} for pictures, cue_cells, _ in self._batches), None)


def export(network: Network, path: Path) -> None:
    """In 8 bits, which is three times as fast. Weights keep to 7, or processors without VNNI would overflow."""
    from onnxruntime import quantization  # only now that `network` has switched its reports off

    inputs = {name: torch.from_numpy(value) for name, value in Samples().get_next().items()}
    sides = {name: {0: "batch", 1: f"{name}_height", 2: f"{name}_width"} for name in inputs}
    with tempfile.NamedTemporaryFile(suffix=".onnx") as exact:
        torch.onnx.export(
            network,
            tuple(inputs.values()),
            exact.name,
            input_names=list(inputs),
            dynamic_axes=sides,
            opset_version=17,
            dynamo=False,
        )
        quantization.quantize_static(
            exact.name,
            path,
            Samples(),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=["/answer/Add"],
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            calibrate_method=quantization.CalibrationMethod.Percentile,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path(WEIGHTS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    export(train(arguments.seed, arguments.steps), arguments.output)


if __name__ == "__main__":
    main()
