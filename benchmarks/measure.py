"""Time a command, and watch the memory of all its processes together."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from load_archetypes.pipeline_registry import STAGES

BIN = Path(sys.executable).parent
SAMPLE_SECONDS = 0.2


@dataclass
class Measurement:
    """`peak_mb` counts pages shared between processes once (PSS); `peak_rss_mb` in each of them."""

    seconds: float = 0
    peak_mb: float = 0
    peak_rss_mb: float = 0
    stages: dict[str, float] = field(default_factory=dict)


def measure(*command: object, cwd: Path | None = None, env: dict | None = None) -> Measurement:
    """Run a program of this environment. Stages are timed by the command's progress lines."""
    result, lines = Measurement(), []
    start = since = time.perf_counter()
    stage = "start-up"
    arguments = [str(BIN / str(command[0])), *map(str, command[1:])]
    with psutil.Popen(
        arguments, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        threading.Thread(target=_watch, args=(process, result), daemon=True).start()
        for line in process.stdout:
            lines.append(line)
            if (name := line.partition(":")[0]) in (*STAGES, "finishing"):
                now = time.perf_counter()
                result.stages[stage] = result.stages.get(stage, 0) + now - since
                stage, since = name, now
    end = time.perf_counter()
    if process.returncode:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{''.join(lines[-30:])}")
    result.stages[stage] = result.stages.get(stage, 0) + end - since
    result.seconds = end - start
    return result


def _watch(process: psutil.Popen, result: Measurement) -> None:
    while process.returncode is None:
        time.sleep(SAMPLE_SECONDS)
        with suppress(psutil.Error):
            memory = [p.memory_full_info() for p in (process, *process.children(recursive=True))]
            shared_once = sum(getattr(each, "pss", each.rss) for each in memory)
            result.peak_mb = max(result.peak_mb, shared_once / 1e6)
            result.peak_rss_mb = max(result.peak_rss_mb, sum(each.rss for each in memory) / 1e6)
