"""Replays a RenderDoc capture, and lists its actions as JSON for `trace-cli inspect`.

It also runs inside qrenderdoc, whose Python is 3.6.
"""

# Python 3.6 has no `from __future__ import annotations`.
# ruff: noqa: FA100

import json
import os
import statistics
import struct
from typing import Any, Dict, Iterator, List, Optional

import renderdoc as rd  # type: ignore[import-not-found]

Json = Dict[str, Any]

# The first replay also compiles pipelines and warms caches; the median leaves that out.
REPLAYS = 3
KINDS = [
    ("draw", rd.ActionFlags.Drawcall),
    ("dispatch", rd.ActionFlags.Dispatch),
    ("copy", rd.ActionFlags.Copy | rd.ActionFlags.Resolve | rd.ActionFlags.GenMips),
    ("clear", rd.ActionFlags.Clear),
]
STAGES = [("vertex", rd.ShaderStage.Vertex), ("fragment", rd.ShaderStage.Fragment)]


def check(result: Any) -> None:
    if not result.OK():
        raise RuntimeError(result.Message())


def flatten(actions: Any, groups: List[str], calls: Any) -> Iterator[Json]:
    for action in actions:
        name = action.GetName(calls)
        if action.children:
            # The draws of a multi-draw are its children, but it is no debug group.
            is_group = not action.flags & rd.ActionFlags.MultiAction
            inner = [*groups, name] if is_group else groups
            yield from flatten(action.children, inner, calls)
            continue
        for kind, flags in KINDS:
            if action.flags & flags:
                yield {"event": action.eventId, "kind": kind, "name": name, "groups": groups}
                break


def why_untimed(controller: Any) -> Optional[str]:
    is_d3d12 = controller.GetAPIProperties().pipelineType == rd.GraphicsAPI.D3D12
    if is_d3d12 and not os.environ["REPLAY_D3D12_COUNTERS"]:
        return "timing D3D12 needs Windows' Developer Mode, and then --d3d12-counters"
    if rd.GPUCounter.EventGPUDuration not in controller.EnumerateCounters():
        return "this GPU cannot time a replay"
    return None


def durations(controller: Any) -> Dict[int, int]:
    seconds: Dict[int, List[float]] = {}
    for _ in range(REPLAYS):
        for result in controller.FetchCounters([rd.GPUCounter.EventGPUDuration]):
            if 0 <= result.value.d < 3600:
                seconds.setdefault(result.eventId, []).append(result.value.d)
    return {event: round(statistics.median(each) * 1e9) for event, each in seconds.items()}


def shaders(controller: Any, event: int) -> Iterator[Json]:
    controller.SetFrameEvent(event, True)
    state = controller.GetPipelineState()
    for name, stage in STAGES:
        shader = state.GetShaderReflection(stage)
        if shader is None:
            continue
        words, listing = [], ""
        if shader.encoding == rd.ShaderEncoding.SPIRV:
            words = [word for (word,) in struct.iter_unpack("<I", shader.rawBytes)]
        else:
            listing = controller.DisassembleShader(state.GetGraphicsPipelineObject(), shader, "")
        yield {
            "event": event,
            "stage": name,
            "entry_point": shader.entryPoint,
            "spirv": words,
            "disassembly": listing,
        }


def replay(path: str) -> Json:
    capture = rd.OpenCaptureFile()
    check(capture.OpenFile(path, "", None))
    result, controller = capture.OpenCapture(rd.ReplayOptions(), None)
    check(result)
    actions = list(flatten(controller.GetRootActions(), [], controller.GetStructuredFile()))
    untimed = why_untimed(controller)
    nanos = {} if untimed else durations(controller)
    for action in actions:
        action["nanos"] = nanos.get(action["event"])
    draws = [each["event"] for each in actions if each["kind"] == "draw" and each["event"] in nanos]
    answer = {
        "api": capture.DriverName(),
        "actions": actions,
        "untimed": untimed,
        "shaders": list(shaders(controller, max(draws, key=nanos.__getitem__))) if draws else [],
    }
    controller.Shutdown()
    capture.Shutdown()
    return answer


def main() -> None:
    try:
        # qrenderdoc has done this already.
        if "pyrenderdoc" not in globals():
            rd.InitialiseReplay(rd.GlobalEnvironment(), [])
        answer = replay(os.environ["REPLAY_CAPTURE"])
    except Exception as error:  # noqa: BLE001 - inside qrenderdoc, it would open a dialog
        answer = {"error": str(error)}
    with open(os.environ["REPLAY_ANSWER"], "w", encoding="utf-8") as file:
        json.dump(answer, file)
    # An ordinary return would go on to open qrenderdoc's window.
    os._exit(0)


main()
