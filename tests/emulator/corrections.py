"""Leaves each instruction to tinygrad's emulator, except where that departs from AMD's manuals.

README.md lists the departures.
"""

import ctypes
import math
import re
import struct

from accesses import Access
from buffers import BufferAccess, TransposingRead
from matrix_products import Product, numbers_in, power_of
from waves import FIRST_VGPR, Instruction, Machine, Step, Wave

LITERAL = 255  # as a source operand
REGISTER_FIELDS = {"vdst": 0, "vsrc1": 0, "src0": FIRST_VGPR}  # with their number for v0
# The emulator has no caches, and does not know the instructions that flush them.
CACHE_CONTROL = re.compile(r"(buffer|global)_(gl[01]_)?(inv|wb|wbl2|wbinv)")
RDNA3_INVALIDATIONS = (0xE0AC0000, 0xE0B00000)  # buffer_gl0_inv and buffer_gl1_inv


class Renamed:
    """A 16-bit instruction of CDNA in a 32-bit encoding, with a register from v128 on.

    The emulator takes such a number for the high half of a lower register, which holds only from
    RDNA 3 on. So a copy of the instruction runs on low registers, which stand in meanwhile.
    """

    @classmethod
    def registers_of(cls, one: Instruction) -> dict[str, int]:
        fields = (name for name in REGISTER_FIELDS if hasattr(type(one.decoded), name))
        return {name: one.field(name) - REGISTER_FIELDS[name] for name in fields}

    @classmethod
    def is_needed(cls, one: Instruction) -> bool:
        narrow = one.family == "cdna" and re.search(r"_[buif]16", one.name)
        encoded = re.fullmatch("VOP[12C](_LIT)?", type(one.decoded).__name__)
        return bool(narrow and encoded) and max(cls.registers_of(one).values()) >= 128

    def __init__(self, instruction: Instruction) -> None:
        registers = self.registers_of(instruction)
        free = (number for number in range(6) if number not in registers.values())
        self.lower = {number: next(free) for number in set(registers.values()) if number >= 128}
        bits = instruction.decoded._raw
        for name, number in registers.items():
            bits += (
                self.lower.get(number, number) - number
                << getattr(type(instruction.decoded), name).lo
            )
        self.code = ctypes.create_string_buffer(bits.to_bytes(16, "little"))
        self.copy = Instruction(ctypes.addressof(self.code), instruction.family)

    def exchange(self, wave: Wave) -> None:
        for pair in self.lower.items():
            high, low = (
                wave.vectors[number * wave.size :][: wave.size].cast("B") for number in pair
            )
            high[:], low[:] = bytes(low), bytes(high)

    def run(self, wave: Wave) -> None:
        following = wave.pc + self.copy.size
        self.exchange(wave)
        wave.state.pc = self.copy.pc
        self.copy.emulate(wave)
        self.exchange(wave)
        wave.state.pc = following


def scale_by_power_of_two(one: Instruction, wave: Wave) -> None:
    """The emulator forms the power in fp32 first, so 0.5 times 2^128 is infinite there."""

    def source(name: str, lane: int) -> bytes:
        number = one.field(name)
        if number >= FIRST_VGPR:
            return wave.get(False, number - FIRST_VGPR, lane, 4)
        return struct.pack("I", one.field("literal") if number == LITERAL else wave.scalars[number])

    for lane in wave.active_lanes():
        value, exponent = struct.unpack("fi", source("src0", lane) + source("src1", lane))
        scaled = ctypes.c_float(math.ldexp(value, min(exponent, 500)))
        wave.put(False, one.field("vdst"), lane, bytes(scaled))
    wave.skip(one.size)


def widen_pair(one: Instruction, wave: Wave) -> None:
    """The emulator has none of gfx950's conversions that scale."""
    wide, narrow = one.name.split("_")[4:6]
    for lane in wave.active_lanes():
        numbers = numbers_in(struct.pack("I", wave.source(one.field("src0"), lane)), narrow)
        power = power_of(wave.source(one.field("src1"), lane) >> 23 & 0xFF)
        pair = [number * power for number in numbers[2 * one.field("opsel") :][:2]]
        # bf16 has more bits than these formats, so nothing is rounded.
        halves = [struct.pack("e", x) if wide == "f16" else struct.pack("f", x)[2:] for x in pair]
        wave.put(False, one.field("vdst"), lane, b"".join(halves))
    wave.skip(one.size)


def step_at(pc: int, machine: Machine) -> Step:
    if machine.family == "rdna3" and ctypes.c_uint32.from_address(pc).value in RDNA3_INVALIDATIONS:
        return Step(lambda wave: wave.skip(8))
    one = Instruction(pc, machine.family)
    if one.name in ("s_barrier", "s_barrier_wait"):
        return Step(lambda wave: wave.skip(one.size), is_barrier=True)
    if CACHE_CONTROL.fullmatch(one.name) or one.name.startswith(
        ("s_wait", "s_nop", "s_delay", "s_clause", "s_setprio")
    ):
        return Step(lambda wave: wave.skip(one.size))
    if one.name.startswith(("v_mfma", "v_wmma")):
        product = Product(one, machine)
        if product.emulator_is_right():
            return Step(one.emulate, matrix_name=one.name)
        return Step(product.run, matrix_name=one.name + "*")
    if re.match("v_cvt_scalef32_pk_b?f16_(fp8|bf8|fp4)", one.name):
        return Step(lambda wave: widen_pair(one, wave), matrix_name=one.name + "*")
    if re.match("buffer_(load|store)", one.name):
        return Step(BufferAccess(one).run)
    if one.name.startswith("ds_read_b64_tr"):
        return Step(TransposingRead(one).run)
    if re.match(r"(ds|global|flat|scratch)_(load|store|read|write|atomic)", one.name):
        return Step(Access(one).run)
    if one.name == "v_ldexp_f32" and not any(map(one.field, ("abs", "neg", "clmp", "omod"))):
        return Step(lambda wave: scale_by_power_of_two(one, wave))
    return Step(Renamed(one).run if Renamed.is_needed(one) else one.emulate)
