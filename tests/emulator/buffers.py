"""Buffer instructions, which the emulator has only for CDNA and whole words, and transposing reads."""

import ctypes

from accesses import Access
from waves import Instruction, Wave

M0 = 124  # on CDNA
ZERO = 128  # the first of the constants, as a scalar operand
RAW_FORMATS = {"cdna": 0x00020000, "rdna3": 0x31004000, "rdna4": 0x31004000}


class BufferAccess(Access):
    """A load or a store through a descriptor of bytes with no stride."""

    def __init__(self, instruction: Instruction) -> None:
        super().__init__(instruction)
        one = instruction
        if one.field("idxen"):
            raise RuntimeError(f"{one.decoded!r} has an index")
        self.target = one.field("vdata")
        self.offset = one.field("offset", "ioffset")
        self.descriptor = one.field("rsrc") if one.family == "rdna4" else 4 * one.field("srsrc")

    def wave_offset(self, wave: Wave) -> int:
        number = self.instruction.field("soffset")
        if self.instruction.family != "cdna" and number == M0:
            return 0  # RDNA's null register
        return int(wave.scalars[number]) if number < ZERO else number - ZERO

    def run(self, wave: Wave) -> None:
        one = self.instruction
        low, high, size, form = wave.scalars[self.descriptor : self.descriptor + 4]
        if high >> 16 or form != RAW_FORMATS[one.family]:
            raise RuntimeError(f"{one.decoded!r} has a descriptor that is not raw")
        base = (high << 32 | low) + self.wave_offset(wave)
        own = wave.register(one.field("vaddr")) if one.field("offen") else [0] * wave.size
        lanes = wave.active_lanes()
        inside = {
            lane: base + own[lane] + self.offset for lane in lanes if own[lane] + self.offset < size
        }
        if inside and not wave.machine.holds(list(inside.values()), self.size):
            raise RuntimeError(f"{one.decoded!r} leaves its memory")
        if one.field("lds") and wave.scalars[M0] + wave.size * self.size > len(wave.lds):
            raise RuntimeError(f"{one.decoded!r} leaves LDS")
        in_words = self.size in (4, 8, 16) and not any(at % 4 for at in inside.values())
        if one.field("lds") and in_words and len(inside) < wave.size:
            # The emulator would read address 0 for the other lanes.
            for lane in lanes:
                content = ctypes.string_at(inside[lane], self.size) if lane in inside else None
                place = wave.lds_at + wave.scalars[M0] + lane * self.size
                ctypes.memmove(place, content or bytes(self.size), self.size)
            wave.skip(one.size)
            return
        if one.family == "cdna" and in_words:
            one.emulate(wave)
            return
        if one.field("lds"):
            raise RuntimeError(f"{one.decoded!r} is not aligned")
        for lane in lanes:
            if self.loads:
                content = ctypes.string_at(inside[lane], self.size) if lane in inside else None
                self.receive(wave, lane, self.target, content or bytes(self.size))
            elif lane in inside:
                self.store(wave, lane, inside[lane], self.target)
        wave.skip(one.size)


class TransposingRead(Access):
    """Each 16 lanes read 8 bytes apiece of lines of 16 elements, and each gets one column."""

    def __init__(self, instruction: Instruction) -> None:
        super().__init__(instruction)
        self.element = int(instruction.name.split("_tr_b")[1]) // 8

    def run(self, wave: Wave) -> None:
        one, lanes = self.instruction, wave.active_lanes()
        addresses = self.addresses(wave, lanes, self.offsets[0])
        if len(lanes) < wave.size or any((at - wave.lds_at) % 8 for at in addresses):
            raise RuntimeError(f"{one.decoded!r} needs all lanes, and aligned addresses")
        for first in range(0, wave.size, 16):
            lines = b"".join(ctypes.string_at(at, 8) for at in addresses[first : first + 16])
            elements = memoryview(lines).cast("H" if self.element == 2 else "B")
            for column in range(16):
                content = bytes(elements[column::16])
                wave.put(self.accumulator, one.field("vdst"), first + column, content)
        wave.skip(one.size)
