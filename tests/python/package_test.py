"""The installed package. LAYOUTS is a library of several types, and HEADERS the checkout's."""

import concurrent.futures
import copy
import ctypes
import os
import pickle
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np
import torch

import gemmtune
from gemmtune import _abi
from gemmtune_torch import Library as ExampleLibrary
from products import K, M, N, assert_equal, exact, integers, pairs

LAYOUTS = os.environ["LAYOUTS"]


def ours(a, b, bias=None):
    return gemmtune.matmul(a, b, bias, library=LAYOUTS, fallback=False)


class Matmul(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.x, self.y = integers(M, K, dtype=torch.float32), integers(N, K, dtype=torch.float32).T
        self.product = exact(self.x, self.y)

    def test_tensors(self):
        for dtype in (torch.float32, torch.bfloat16):
            for name, a, b in pairs(dtype):
                assert_equal(ours(a, b), exact(a, b), dtype, name)

    def test_arrays(self):
        for name, a, b in pairs(torch.float32):
            result, expected = ours(a.numpy(), b.numpy()), a.numpy() @ b.numpy()
            self.assertIs(type(result), type(expected), name)
            np.testing.assert_array_equal(result, expected, name, strict=True)

    def test_other_types(self):
        for dtype in (torch.float16, torch.float64, torch.complex64):
            a, b = integers(M, K, dtype=dtype), integers(K, N, dtype=dtype)
            assert_equal(ours(a, b), exact(a, b), dtype)
            assert_equal(ours(a.conj(), b._neg_view()), -exact(a.conj(), b), dtype)
            assert_equal(torch.from_numpy(ours(a.numpy(), b.numpy())), exact(a, b), dtype)

    def test_arrays_that_no_tensor_is_like(self):
        x, y = self.x.numpy(), self.y.numpy()
        records = np.zeros(x.shape, [("flag", "u1"), ("value", "f4")])
        records["value"] = x
        for a in (x[::-1], x[:, ::-1], x.astype(">f4"), records["value"], np.stack([x, -x])[::-1]):
            for b in (y, np.stack([y, -y])[::-1]):
                np.testing.assert_array_equal(ours(a, b), a @ b, strict=True)

    def test_bias(self):
        for bias in (torch.arange(N), torch.arange(2 * N).float()[::2], torch.ones(1).expand(N)):
            bias = bias.float()
            assert_equal(ours(self.x, self.y, bias), self.product + bias, torch.float32)
        assert_equal(ours(self.x[:, :0], self.y[:0], bias), bias.expand(M, N), torch.float32)

    def test_gradients(self):
        leaves = [one.requires_grad_() for one in (self.x.repeat(2, 1, 1), self.y, torch.ones(N))]
        gradient = integers(2, M, N, dtype=torch.float32)
        stock = torch.autograd.grad(leaves[0] @ leaves[1] + leaves[2], leaves, gradient)
        torch.testing.assert_close(torch.autograd.grad(ours(*leaves), leaves, gradient), stock)

    def test_what_is_not_plain_is_left_to_the_framework(self):
        def multiply(a, b=self.y):
            return gemmtune.matmul(a, b, library=LAYOUTS)

        assert_equal(torch.vmap(multiply)(self.x), self.product, torch.float32)
        self.assertEqual(multiply(self.x.to("meta"), self.y.to("meta")).shape, (M, N))
        with torch.autocast("cpu", torch.bfloat16):
            assert_equal(multiply(self.x), self.product, torch.bfloat16)
            assert_equal(multiply(self.x.bfloat16()), self.product, torch.bfloat16)
        with self.assertRaisesRegex(gemmtune.NoKernel, "only plain arrays"):
            ours(self.x.to_sparse(), self.y)

    def test_a_copy_of_a_library_outlives_it(self):
        for copy_of in (copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))):
            library = copy_of(gemmtune.Library(LAYOUTS))
            self.assertFalse(library.choose(self.x, self.y).tuned)
            result = gemmtune.matmul(self.x, self.y, library=library, fallback=False)
            assert_equal(result, self.product, torch.float32)

    def test_threads(self):
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            for factor, result in enumerate(
                pool.map(lambda i: ours(i * self.x, self.y), range(30))
            ):
                assert_equal(result, factor * self.product, torch.float32)

    def test_the_frameworks_threads_are_borrowed(self):
        library = gemmtune.Library(LAYOUTS)
        x, y = integers(300, 200, dtype=torch.float32), integers(200, 400, dtype=torch.float32)
        for a, b in ((x, y), (x.numpy(), y.numpy())):
            expected = exact(x, y)
            stock = a @ b
            before = set(os.listdir("/proc/self/task"))
            assert_equal(torch.as_tensor(library.matmul(a, b, fallback=False)), expected, x.dtype)
            self.assertLessEqual(set(os.listdir("/proc/self/task")), before)
            assert_equal(torch.as_tensor(stock), expected, x.dtype)

    def test_bad_input(self):
        x, y = self.x, self.y
        for error, words, arguments in (
            (TypeError, "a is a list", ([[1.0]], y)),
            (TypeError, "must both be of NumPy", (x.numpy(), y)),
            (TypeError, "a is of int32; valid are float32", (x.int(), y.int())),
            (TypeError, "a is of float32, but b of float64", (x, y.double())),
            (TypeError, "but bias of float16", (x, y, torch.ones(N).half())),
            (ValueError, "a is on cpu, but b on meta", (x, y.to("meta"))),
            (ValueError, r"cannot multiply \(37, 29\) by \(37, 29\)", (x, x)),
            (ValueError, r"cannot multiply \(\) by", (x[0, 0], y)),
            (ValueError, "cannot multiply", (x.repeat(2, 1, 1), y.repeat(3, 1, 1))),
            (ValueError, r"the bias is \(37,\).* 43 column", (x, y, torch.ones(M))),
            (gemmtune.NoKernel, "has no kernel for TN fp64", (x.double(), y.double())),
        ):
            with self.subTest(words), self.assertRaisesRegex(error, words):
                ours(*arguments)
        with self.assertRaisesRegex(gemmtune.Error, "absent.gtlib"):
            gemmtune.matmul(x, y, library="absent.gtlib")

    def test_the_example(self):
        library = ExampleLibrary(LAYOUTS)
        assert_equal(library.matmul(self.x, self.y), self.product, torch.float32)
        self.assertEqual((library.device.type, library.last_choice.tuned), ("cpu", False))
        self.assertIn(b"Cijk", library.last_choice.solution)

    def test_the_structs_are_the_headers(self):
        claims = ["#include <gemmtune/pack.h>"]
        for struct in ctypes.Structure.__subclasses__():
            if struct.__module__ != _abi.__name__:
                continue
            name = "gemmtune" + re.sub("[A-Z]", r"_\g<0>", struct.__name__).lower()
            claims.append(f"static_assert(sizeof({name}) >= {ctypes.sizeof(struct)});")
            for field, kind in struct._fields_:
                offset = getattr(struct, field).offset
                claims.append(f"static_assert(offsetof({name}, {field}) == {offset});")
                claims.append(f"static_assert(sizeof({name}::{field}) == {ctypes.sizeof(kind)});")
        compiler = [os.environ.get("CXX", "c++"), "-std=c++17", "-fsyntax-only", "-xc++", "-"]
        subprocess.run(
            [*compiler, "-I", os.environ["HEADERS"]], input="\n".join(claims), text=True, check=True
        )


class Prepack(unittest.TestCase):
    def test_one_copy_serves_any_tokens(self):
        x, weight = integers(M, K, dtype=torch.float32), integers(N, K, dtype=torch.float32)
        bias, given = torch.arange(N).float(), weight.clone()
        prepacked = copy.deepcopy(gemmtune.prepack(given.T))
        given.zero_()
        library = gemmtune.Library(LAYOUTS)
        for a in (x, x[:5], x[0], x[:0], torch.stack([x, -x])):
            assert_equal(library.matmul(a, prepacked, bias), exact(a, weight.T) + bias, a.dtype)
        assert_equal(library.linear(x, prepacked, bias), exact(x, weight.T) + bias, x.dtype)
        for b in (weight.numpy().T[:, ::-1], np.stack([weight.T.numpy(), -weight.T.numpy()])):
            result = library.matmul(x.numpy(), gemmtune.prepack(b), bias.numpy())
            np.testing.assert_array_equal(result, x.numpy() @ b + bias.numpy(), strict=True)
        with self.assertRaisesRegex(ValueError, "no gradient flows"):
            library.matmul(x.requires_grad_(), prepacked, bias)

    @unittest.skipIf(
        os.environ.get("GEMMTUNE_TEST_EXHAUSTIVE") == "no", "EXHAUSTIVE=0 leaves it out"
    )
    def test_tuning(self):
        x, y = integers(M, K, dtype=torch.float32), integers(K, N, dtype=torch.float32)
        prepacked = gemmtune.prepack(y)
        library = gemmtune.tune(x, prepacked, library="weights.gtlib", level="quick", budget=500)
        self.assertTrue(library.choose(x, prepacked).tuned)
        assert_equal(library.matmul(x, prepacked), exact(x, y), x.dtype)

    def test_bad_input(self):
        x, y = torch.ones(M, K), torch.ones(K, N)
        prepacked = gemmtune.prepack(y)
        for error, words, attempt in (
            (TypeError, "b is of complex64", lambda: gemmtune.prepack(y.cfloat())),
            (ValueError, "must be a matrix", lambda: gemmtune.prepack(y[0])),
            (ValueError, "in the CPU's memory", lambda: gemmtune.prepack(y.to("meta"))),
            (TypeError, "a is of float64, but b of float32", lambda: ours(x.double(), prepacked)),
            (TypeError, "a is a Prepacked", lambda: ours(prepacked, y)),
            (ValueError, "cannot multiply", lambda: ours(x[:, 1:], prepacked)),
            (
                ValueError,
                "is not broadcast",
                lambda: ours(x.repeat(2, 1, 1), gemmtune.prepack(y[None])),
            ),
            (
                gemmtune.NoKernel,
                "with a prepacked A",
                lambda: gemmtune.matmul(x, prepacked, library=LAYOUTS),
            ),
        ):
            with self.subTest(words), self.assertRaisesRegex(error, words):
                attempt()


class Tune(unittest.TestCase):
    def test_tunings_add_up(self):
        a, b = integers(8, 40, dtype=torch.float32), integers(40, 24, dtype=torch.float32)
        with self.assertRaisesRegex(gemmtune.NoKernel, "nothing has been tuned on cpu"):
            gemmtune.matmul(a, b, fallback=False)
        assert_equal(gemmtune.matmul(a, b), exact(a, b), torch.float32)

        gemmtune.tune(a.numpy(), b.numpy(), level="quick", budget=500)
        library = gemmtune.tune(a[:, :32], b[:32], level="quick", budget=500)
        self.assertTrue(library.path.is_relative_to(os.environ["XDG_DATA_HOME"]))
        for depth, tuned in ((40, True), (32, True), (31, False)):
            x, y = a[:, :depth], b[:depth]
            self.assertEqual(library.choose(x, y).tuned, tuned)
            for fallback in (True, True, False):
                assert_equal(gemmtune.matmul(x, y, fallback=fallback), exact(x, y), torch.float32)
            by_us = "Differentiable" in str(gemmtune.matmul(x, y.requires_grad_()).grad_fn)
            self.assertEqual(by_us, tuned)

    def test_bad_input(self):
        a = np.ones((4, 4))
        Path("mine.gtlib").write_text("mine")
        for error, words, options in (
            (ValueError, "the budget is 0", {"budget": 0}),
            (ValueError, "the level is '4'", {"level": "4"}),
            (gemmtune.Error, "not made by gemmtune.tune", {"library": "mine.gtlib"}),
        ):
            with self.subTest(words), self.assertRaisesRegex(error, words):
                gemmtune.tune(a, a, **options)
        self.assertEqual(Path("mine.gtlib").read_text(), "mine")
        with self.assertRaisesRegex(ValueError, "nothing to tune"):
            gemmtune.tune(a[:0], a)


unittest.main()
