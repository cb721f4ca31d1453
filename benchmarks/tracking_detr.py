"""Runs in an environment of its own: picture files in, ByteTrack's tracks of DETR's boxes for each setting out."""

import json
import sys
import time
from collections import defaultdict
from itertools import product

import supervision
import torch
from PIL import Image
from trackers import ByteTrackTracker
from transformers import DetrForObjectDetection, DetrImageProcessor

MODEL = "facebook/detr-resnet-50"
CONFIDENCES = (0.5, 0.8, 0.95)
OVERLAPS = (0.05, 0.2)


def detect(pictures: list) -> tuple[list, float]:
    """Each picture's people, and the CPU seconds for the quickest, leaving out loading and decoding."""
    processor = DetrImageProcessor.from_pretrained(MODEL)
    model = DetrForObjectDetection.from_pretrained(MODEL).eval().to(memory_format=torch.channels_last)
    in_16_bits = torch.cpu.get_capabilities().get("avx512_bf16", False)  # twice as fast, with the same boxes
    found, seconds = [], []
    for t, path in pictures:
        image = Image.open(path).convert("RGB")
        start = time.process_time()
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, in_16_bits):
            answer = model(**processor(images=image, return_tensors="pt"))
        answer.logits, answer.pred_boxes = answer.logits.float(), answer.pred_boxes.float()
        (result,) = processor.post_process_object_detection(answer, 0.1, [image.size[::-1]])
        people = result["labels"] == model.config.label2id["person"]
        seconds.append(time.process_time() - start)
        found.append((t, result["boxes"][people].numpy(), result["scores"][people].numpy()))
    return found, min(seconds)


def track(found: list, fps: float, confidence: float, overlap: float) -> list:
    tracker = ByteTrackTracker(
        frame_rate=fps,
        lost_track_buffer=60,
        track_activation_threshold=confidence,
        high_conf_det_threshold=confidence,
        minimum_iou_threshold=overlap,
        minimum_consecutive_frames=1,
    )
    rows = defaultdict(list)
    for t, boxes, scores in found:
        tracked = tracker.update(supervision.Detections(boxes, confidence=scores))
        for id, box in zip(tracked.tracker_id.tolist(), tracked.xyxy.tolist(), strict=True):
            if id >= 0:
                rows[id].append([t, *box])
    return list(rows.values())


if __name__ == "__main__":
    torch.set_num_threads(1)
    job = json.load(sys.stdin)
    found, seconds = detect(job["pictures"])
    runs = [track(found, job["fps"], *setting) for setting in product(CONFIDENCES, OVERLAPS)]
    json.dump({"runs": runs, "seconds": seconds}, sys.stdout)
