"""Checks each access to memory against its bounds, and makes those that the emulator gets wrong."""

import ctypes
import operator
import re
import struct
from collections.abc import Callable, Sequence
from typing import Any

from waves import Instruction, Wave

SIZES = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}
ATOMICS: dict[str, Callable[[Any, Any], Any]] = {"add": operator.add, "max": max}


class Access:
    """A load, a store or an atomic operation, in global memory, LDS or scratch memory."""

    def __init__(self, instruction: Instruction) -> None:
        self.instruction = one = instruction
        self.space, self.verb = one.name.split("_")[:2]
        self.loads = self.verb.startswith(("load", "read"))
        self.accumulator = bool(one.field("acc"))
        self.data = (one.field("data", "data0", "vsrc"), one.field("data1"))
        self.signed = bool(re.search(r"_(s(byte|short|max)|i\d+)", one.name))
        if word := re.search(r"_[us]?(byte|short|dword(x\d)?)", one.name):
            self.size = SIZES[word[1]]
        elif bits := re.search(r"_[buif](\d+)", one.name):
            self.size = int(bits[1]) // 8
        else:
            self.size = 8 if one.name.endswith("_x2") else 4
        self.suits_emulator = not (
            self.verb == "atomic" or self.accumulator or self.space == "flat" or "d16" in one.name
        )
        low, high = one.field("offset0"), one.field("offset1")
        if self.space != "ds":
            sign = 1 << (23 if one.family == "rdna4" else 12)
            self.offsets = [(one.field("offset", "ioffset") ^ sign) - sign]
        elif self.verb[-1] == "2" or "2addr" in one.name or "2st64" in one.name:
            stride = self.size * (64 if "64_" in one.name else 1)
            self.offsets = [low * stride, high * stride]
        else:
            self.offsets = [high << 8 | low]

    def bases(self, wave: Wave, lanes: Sequence[int]) -> list[int]:
        one = self.instruction
        vector, scalar = one.field("addr", "vaddr"), one.field("saddr")
        low = wave.register(vector)
        if self.space == "ds":
            return [low[lane] for lane in lanes]
        has_scalar = scalar < 124 and self.space != "flat"
        if self.space == "scratch":
            start = wave.scalars[scalar] if has_scalar else 0
            return [start + (low[lane] if one.field("sve") else 0) for lane in lanes]
        if has_scalar:
            start = wave.scalars[scalar] | wave.scalars[scalar + 1] << 32
            return [start + low[lane] for lane in lanes]
        high = wave.register(vector + 1)
        return [low[lane] | high[lane] << 32 for lane in lanes]

    def addresses(self, wave: Wave, lanes: Sequence[int], offset: int) -> list[int]:
        places = [base + offset for base in self.bases(wave, lanes)]
        space = self.space
        if space == "flat":
            # The emulator reads src_shared_base as 0, which puts the LDS aperture there.
            space = "global" if max(places) >> 32 else "ds"
        if space == "global":
            inside = wave.machine.holds(places, self.size)
        else:
            places = [place & 0xFFFFFFFF for place in places]
            inside = max(places) + self.size <= (
                len(wave.lds) if space == "ds" else wave.scratch_bytes
            )
        if not inside:
            raise RuntimeError(f"{self.instruction.decoded!r} leaves its memory")
        if space == "scratch":
            return [
                wave.scratch_at + lane * wave.scratch_bytes + at for lane, at in zip(lanes, places)
            ]
        return [wave.lds_at + place for place in places] if space == "ds" else places

    def idle_lanes_leave_lds(self, wave: Wave, lanes: Sequence[int]) -> bool:
        """The emulator also follows the addresses of lanes that are masked off."""
        if self.space != "ds" or len(lanes) == wave.size:
            return False
        last = max(self.bases(wave, range(wave.size))) + max(self.offsets)
        return last + self.size > len(wave.lds)

    def run(self, wave: Wave) -> None:
        lanes = wave.active_lanes()
        parts = [self.addresses(wave, lanes, offset) for offset in self.offsets] if lanes else []
        alignment = min(self.size, 4)
        aligned = not any(at % alignment for part in parts for at in part)
        if self.suits_emulator and aligned and not self.idle_lanes_leave_lds(wave, lanes):
            self.instruction.emulate(wave)
            return
        for index, part in enumerate(parts):
            for lane, address in zip(lanes, part):
                if self.verb == "atomic":
                    self.update(wave, lane, address)
                elif self.loads:
                    self.load(wave, lane, address, index)
                else:
                    self.store(wave, lane, address, self.data[index])
        wave.skip(self.instruction.size)

    def store(self, wave: Wave, lane: int, address: int, source: int) -> None:
        skipped = 2 if "_hi" in self.instruction.name else 0
        content = wave.get(self.accumulator, source, lane, skipped + self.size)
        ctypes.memmove(address, content[skipped:], self.size)

    def load(self, wave: Wave, lane: int, address: int, part: int) -> None:
        target = self.instruction.field("vdst") + part * self.size // 4
        self.receive(wave, lane, target, ctypes.string_at(address, self.size))

    def receive(self, wave: Wave, lane: int, target: int, content: bytes) -> None:
        one = self.instruction
        filling = b"\xff" if self.signed and content[-1] >= 0x80 else b"\0"
        if "d16" in one.name:
            old, half = wave.get(self.accumulator, target, lane, 4), content.ljust(2, filling)
            content = old[:2] + half if "_hi" in one.name else half + old[2:]
        wave.put(self.accumulator, target, lane, content.ljust(4, filling))

    def update(self, wave: Wave, lane: int, address: int) -> None:
        one = self.instruction
        operation = one.name.split("_")[2]
        old = ctypes.string_at(address, self.size)
        if operation == "cmpswap":
            pair = wave.get(self.accumulator, self.data[0], lane, 2 * self.size)
            new = pair[: self.size] if old == pair[self.size :] else old
        else:
            given = wave.get(self.accumulator, self.data[0], lane, self.size)
            combine = ATOMICS[operation.lstrip("su")]
            if re.search(r"_f\d+", one.name):
                code = "f" if self.size == 4 else "d"
                new = struct.pack(code, combine(*struct.unpack(2 * code, old + given)))
            else:
                value = combine(
                    *(int.from_bytes(x, "little", signed=self.signed) for x in (old, given))
                )
                new = (value % (1 << 8 * self.size)).to_bytes(self.size, "little")
        ctypes.memmove(address, new, self.size)
        if one.field("sc0", "glc", "th") & 1:
            wave.put(self.accumulator, one.field("vdst"), lane, old)
