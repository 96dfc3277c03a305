"""The matrix instructions that the emulator gets wrong."""

import ctypes
import functools
import json
import math
import operator
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from waves import FIRST_VGPR, Instruction, Machine, Wave

FORMATS = {
    "fp32": "f",
    "tf32": "f",
    "fp64": "d",
    "fp16": "e",
    "bf16": "H",
    "int8": "b",
    "int32": "i",
}
E2M1 = (0, 0.5, 1, 1.5, 2, 3, 4, 6)
F8F6F4 = {0: "fp8", 1: "bf8", 4: "fp4"}
CTYPES: dict[str, Any] = {"fp32": ctypes.c_float, "fp64": ctypes.c_double, "int32": ctypes.c_int32}


@functools.cache
def small_floats(name: str) -> list[float]:
    """The value of each byte. FNUZ has a bias that is greater by one, and only one NaN."""
    mantissa_bits, fnuz = 3 if name.startswith("fp8") else 2, "fnuz" in name
    bias = (1 << 6 - mantissa_bits) - 1 + fnuz
    values = []
    for byte in range(256):
        exponent, mantissa = (byte & 0x7F) >> mantissa_bits, byte & (1 << mantissa_bits) - 1
        value = math.ldexp(
            mantissa + ((exponent > 0) << mantissa_bits), max(exponent, 1) - bias - mantissa_bits
        )
        special = byte == 0x80 if fnuz else byte & 0x7F >= (0x7F if mantissa_bits == 3 else 0x7C)
        values.append(math.nan if special else -value if byte & 0x80 else value)
    return values


def power_of(scale: int) -> float:
    """The value of an E8M0."""
    return math.nan if scale == 0xFF else math.ldexp(1, scale - 127)


def numbers_in(content: bytes, name: str) -> Sequence[Any]:
    if name == "fp4":
        codes = (byte >> shift & 15 for byte in content for shift in (0, 4))
        return [math.copysign(E2M1[code & 7], 7 - code) for code in codes]
    if name not in FORMATS:
        return [small_floats(name)[byte] for byte in content]
    values = [value for (value,) in struct.iter_unpack(FORMATS[name], content)]
    return (
        numbers_in(b"".join(struct.pack("2H", 0, one) for one in values), "fp32")
        if name == "bf16"
        else values
    )


@functools.cache
def layouts_in(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_text()))


class Product:
    """A matrix instruction, by the layouts that the simulator has from the manuals."""

    def __init__(self, instruction: Instruction, machine: Machine) -> None:
        self.instruction = instruction
        self.layout = layouts_in(machine.layouts)[instruction.name.replace("_scale", "")]
        if instruction.name.endswith("f8f6f4"):
            formats = [F8F6F4[instruction.field(name)] for name in ("cbsz", "blgp")]
            self.layout = {**self.layout, "a": formats[0], "b": formats[1]}
        elif instruction.field("cbsz") or instruction.field("blgp"):
            raise RuntimeError(f"{instruction.decoded!r} broadcasts")
        if "iu8" in instruction.name and instruction.field("neg") != 3:
            raise RuntimeError(f"{instruction.decoded!r} is not signed")

    def emulator_is_right(self) -> bool:
        one, layout = self.instruction, self.layout
        in_vgprs = one.field("acc") == 0 and (
            one.family == "cdna" or one.field("src2") >= FIRST_VGPR
        )
        plain = layout["side"] == 4 or len(layout["sums"]) == 16 * 16
        known = layout["a"] in ("fp32", "fp16", "bf16") or "iu8" in one.name
        return in_vgprs and plain and known

    def gather(
        self, wave: Wave, source: int, accumulator: bool, name: str, places: Any
    ) -> list[Any]:
        size = (max(places, key=operator.itemgetter(1))[1] + 1) * struct.calcsize(
            FORMATS.get(name, "B")
        )
        size //= 2 if name == "fp4" else 1
        if source >= FIRST_VGPR:
            first = source - FIRST_VGPR
            lanes = [
                numbers_in(wave.get(accumulator, first, lane, size), name)
                for lane in range(wave.size)
            ]
            return [lanes[lane][element] for lane, element in places]
        if wave.scalars[source] != 0:
            raise RuntimeError(f"{self.instruction.decoded!r} has a constant that is not zero")
        return [0] * len(places)

    def scales_of(self, wave: Wave, index: int) -> list[float]:
        """For each element of A or B. The lane that would hold it as fp4 gives its scale."""
        one = self.instruction
        byte = (one.field("opsel") >> index & 1) + 2 * (one.field("opsel_hi") >> index & 1)
        words = (wave.source(one.field(f"scale_src{index}"), lane) for lane in range(wave.size))
        powers = [power_of(word >> 8 * byte & 0xFF) for word in words]
        return [powers[lane] for lane, _ in self.layout["nibbles"]]

    def run(self, wave: Wave) -> None:
        one, layout = self.instruction, self.layout
        side, depth, in_accumulators = layout["side"], layout["depth"], bool(one.field("acc_cd"))
        lines = []
        for index, name in enumerate("ab"):
            accumulator = bool(one.field("acc") >> index & 1)
            places = layout["nibbles" if layout[name] == "fp4" else "inputs"]
            flat = self.gather(wave, one.field(f"src{index}"), accumulator, layout[name], places)
            if "_scale" in one.name:
                flat = list(map(operator.mul, flat, self.scales_of(wave, index)))
            lines.append([flat[first : first + depth] for first in range(0, len(flat), depth)])
        sums = self.gather(wave, one.field("src2"), in_accumulators, layout["sum"], layout["sums"])
        results = [[0] * (len(sums) // wave.size) for _ in range(wave.size)]
        for index, (lane, element) in enumerate(layout["sums"]):
            row, column = lines[0][index // side], lines[1][index // side**2 * side + index % side]
            results[lane][element] = sum(map(operator.mul, row, column), sums[index])
        for lane, values in enumerate(results):
            content = (CTYPES[layout["sum"]] * len(values))(*values)
            wave.put(in_accumulators, one.field("vdst"), lane, bytes(content))
        wave.skip(one.size)
