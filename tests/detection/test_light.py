"""The light, measured between the people who fill a low camera's picture."""

import cv2
import numpy as np
import pytest

from installation.detection.light import Light

SIZE, PERSON = (176, 144), 40


@pytest.mark.parametrize("seed", range(12))
def test_a_throng_is_not_taken_for_a_change_of_light(seed):
    random = np.random.default_rng(seed)
    floor = cv2.resize(random.uniform(70, 130, (6, 6, 3)).astype(np.float32), SIZE)
    light, changed = Light(np.full(SIZE[::-1], 255, np.uint8), PERSON), np.zeros(SIZE[::-1], np.uint8)
    known = np.zeros_like(changed)
    for _ in range(12):
        frame, people = (1.4 * floor).astype(np.uint8), np.zeros_like(changed)
        last_known, known = known, np.zeros_like(changed)
        for number, middle in enumerate(random.integers(0, SIZE, (16, 2)).tolist()):
            cv2.circle(frame, middle, PERSON // 2, random.uniform(10, 200, 3).tolist(), -1)
            for mask in (people, known)[: 1 + number % 2]:  # the detector finds only every second one
                cv2.circle(mask, middle, PERSON // 2, 255, -1)
        even = light.compensate(frame, floor, last_known, changed)
        changed = cv2.compare(np.abs(even - floor).mean(axis=2), 8, cv2.CMP_GT)
    assert np.median(even[people == 0] / floor[people == 0], axis=0) == pytest.approx([1, 1, 1], abs=0.05)
