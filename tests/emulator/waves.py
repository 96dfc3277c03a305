"""The emulator's waves and instructions, as the corrections see them."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from test.mockgpu.amd import emu
from tinygrad.renderer.amd import decode_inst
from tinygrad.runtime.autogen.amd.rdna3.ins import MUBUF
from tinygrad.runtime.autogen.amd.rdna4.ins import VBUFFER

EXEC = 126
FIRST_VGPR = 256  # as a source operand
SCALE_PREFIX = b"\xac\xd3"  # the top of v_mfma_ld_scale_b32
# By their top six bits. The emulator does not look for these.
BUFFER_ENCODINGS: dict[tuple[str, int], Any] = {
    ("rdna3", 0b111000): MUBUF,
    ("rdna4", 0b110001): VBUFFER,
}


class Machine:
    """The target, and the global memory that a launch may touch."""

    def __init__(self, family: str, layouts: Path) -> None:
        self.family, self.layouts = family, layouts
        self.wave_size = 64 if family == "cdna" else 32
        self.ranges: list[range] = []

    def allow(self, first: int, size: int) -> None:
        self.ranges.append(range(first, first + size))

    def holds(self, addresses: Sequence[int], size: int) -> bool:
        low, high = min(addresses), max(addresses) + size - 1
        if any(low in one and high in one for one in self.ranges):
            return True
        return len(addresses) > 1 and all(self.holds([one], size) for one in addresses)


class Wave:
    def __init__(self, state: Any, lds: bytearray, scratch_bytes: int, machine: Machine) -> None:
        self.state, self.machine, self.size = state, machine, machine.wave_size
        self.scalars, self.vectors = state._sgpr_mv, state._vgpr_mv
        self.accumulators = state.accvgpr_buf.as_memoryview(force_zero_copy=True).cast("I")
        self.lds, self.scratch_bytes = lds, scratch_bytes
        # The emulator's own launcher gives all waves of a workgroup the same scratch memory.
        self.scratch = bytearray(b"\xff" * scratch_bytes * self.size)
        self.lds_at, self.scratch_at = (
            ctypes.addressof(ctypes.c_char.from_buffer(one)) if one else 0
            for one in (lds, self.scratch)
        )
        vectors_at, accumulators_at = state.vgpr_buf._buf.va_addr, state.accvgpr_buf._buf.va_addr
        ctypes.memset(accumulators_at + 4 * self.size, 0xFF, 255 * 4 * self.size)
        ctypes.memset(vectors_at + 4 * self.size, 0xFF, 255 * 4 * self.size)
        places = (
            state.sgpr_buf._buf.va_addr,
            vectors_at,
            0,
            self.lds_at,
            self.scratch_at,
            accumulators_at,
        )
        self.buffers = [ctypes.c_uint64(place) for place in places]

    @property
    def pc(self) -> int:
        return int(self.scalars[emu.PC_LO_IDX] | self.scalars[emu.PC_HI_IDX] << 32)

    def skip(self, size: int) -> None:
        self.state.pc = self.pc + size

    def active_lanes(self) -> Sequence[int]:
        mask = self.scalars[EXEC] | self.scalars[EXEC + 1] << 32
        return lanes_of(mask & (1 << self.size) - 1)

    def register(self, number: int) -> Sequence[int]:
        return list(self.vectors[number * self.size : (number + 1) * self.size])

    def get(self, accumulator: bool, first: int, lane: int, size: int) -> bytes:
        """A lane's bytes in the registers from `first` on."""
        file = self.accumulators if accumulator else self.vectors
        words = file[first * self.size + lane : (first + (size + 3) // 4) * self.size : self.size]
        return bytes(words)[:size]

    def source(self, number: int, lane: int) -> int:
        """A lane's word of a source operand that is no literal."""
        if number < FIRST_VGPR:
            return int(self.scalars[number])
        return int(self.vectors[(number - FIRST_VGPR) * self.size + lane])

    def put(self, accumulator: bool, first: int, lane: int, content: bytes) -> None:
        file = self.accumulators if accumulator else self.vectors
        for index, word in enumerate(memoryview(content).cast("I")):
            file[(first + index) * self.size + lane] = word


@functools.cache
def lanes_of(mask: int) -> tuple[int, ...]:
    return tuple(lane for lane in range(64) if mask >> lane & 1)


@dataclass
class Step:
    run: Callable[[Wave], None]
    is_barrier: bool = False
    matrix_name: str = ""


def decode(code: bytes, family: str) -> Any:
    """The emulator takes any 8 bytes before an f8f6f4 MFMA for the prefix that gives it scales."""
    decoded = decode_inst(code, family)
    if type(decoded).__name__ != "VOP3PX2" or code[2:4] == SCALE_PREFIX:
        return decoded
    return decode_inst(bytes(code[:8]) + bytes(8), family)


emu.decode_inst = decode


class Instruction:
    def __init__(self, pc: int, family: str) -> None:
        self.pc, self.family = pc, family
        code = ctypes.string_at(pc, 16)
        encoding = BUFFER_ENCODINGS.get((family, code[3] >> 2))
        self.decoded = encoding.from_bytes(code) if encoding else decode(code, family)
        self.name: str = emu._op_name(self.decoded).lower()
        self.size: int = self.decoded.size()

    def field(self, *names: str) -> int:
        """The bits of the first of these fields that the encoding has, or else 0."""
        for name in names:
            if (field := getattr(type(self.decoded), name, None)) is not None:
                return int(self.decoded._raw >> field.lo & field.mask)
        return 0

    @functools.cached_property
    def compiled(self) -> tuple[Callable[..., None], list[int]]:
        (program, runtime), _ = emu._decode_at(self.pc, self.family)
        return runtime.fxn, program.arg.globals

    def emulate(self, wave: Wave) -> None:
        function, buffers = self.compiled
        function(*[wave.buffers[index] for index in buffers])
