import os
import subprocess
import sys


def test_the_networks_library_is_told_to_report_nothing_before_it_starts():
    script = (
        "import os, sys, installation.detection.detector;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split() == ["1", "False"]
