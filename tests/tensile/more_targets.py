"""Gives logic to TensileLite as tensile_accepts.py does, on more of the targets that it supports.

    more_targets.py TENSILE_ACCEPTS_PY LOGIC...
"""

import contextlib
import io
import re
import sys
from pathlib import Path
from typing import Any

tool, *files = sys.argv[1:]

# With no files, the tool only unpacks TensileLite and sets it up.
judge: dict[str, Any] = {"__file__": tool}
sys.argv = [tool, "tensilelite"]
with contextlib.suppress(SystemExit):
    exec(compile(Path(tool).read_text(), tool, "exec"), judge)  # noqa: S102
common, settings = judge["Common"], judge["settings"]


def assembles(isa: tuple[int, ...], compiler: str, text: str, debug: bool = False) -> bool:
    # TensileLite's probes for RDNA are written for waves of 64.
    options = ["-mwavefrontsize64"] if isa[0] >= 10 else []
    return judge["assembles"](isa, compiler, text, debug, *options)


def set_up(isa: tuple[int, ...]) -> None:
    if isa in settings["AsmCaps"] or isa not in settings["SupportedISA"]:
        return
    target = judge["TensileInstructions"]()
    target.init(isa, settings["AssemblerPath"])
    settings["AsmCaps"][isa] = target.getAsmCaps()
    settings["ArchCaps"][isa] = target.getArchCaps()
    settings["AsmBugs"][isa] = target.getAsmBugs()
    common.validParameters["ISA"].append(isa)


judge["Base"]._tryAssembler = assembles
all_valid = True
for file in files:
    for name in re.findall(r"^- (gfx\w+)$", Path(file).read_text(), re.MULTILINE):
        set_up(common.gfxArch(name))
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            solutions = judge["LibraryIO"].parseLibraryLogicFile(file).solutions
        valid = sum(bool(solution["Valid"]) for solution in solutions)
        verdict = f"{valid} of {len(solutions)} valid"
        all_valid &= valid == len(solutions)
    except (Exception, SystemExit) as error:  # noqa: BLE001
        verdict, all_valid = f"fails with {error!r}", False
    reasons = sorted(set(re.findall(r"reject: *(.*)", printed.getvalue())))
    print(f"{file}: {verdict}", *reasons, sep="\n  ")
sys.exit(0 if all_valid else 1)
