#include "formats/logs.h"
#include "support/corpus.h"

namespace gemmtune::test {
namespace {

TEST_CASE("each log format gives its types, layouts, strides, epilogues and counts") {
  const auto [name, expected] = GENERATE(table<std::string, Texts>({
      {"rocblas.log",
       {"bf16 to fp32 NT 64x32x16 (batch 5) ld 64 32 64 72 by 0 512 2048 4096",
        "complex fp64 CN pointers 8x7x6 (batch 3) ld 6 6 8 8 by 48 42 56 56",
        "fp32 TN 96x24x40 ld 48 40 96 96"}},
      {"rocblas_profile.log",
       {"fp16 in fp16 NN 96x24x40 ld 96 40 96 96 *12",
        "int8 to int32 TN 32x16x64 ld 64 64 32 32 *3"}},
      {"hipblaslt.log",
       {"fp32 as tf32 TN 96x24x40 ld 40 40 96 96",
        "fp8 x bf8 to fp16 TN scale_ab+bias+gelu+scale_cd 64x16x32 ld 32 32 64 64 +fp32"}},
      {"hipblaslt_profile.log",
       {"fp8 fnuz x fp16 as fp16 to fp16 TN scale_ab_vector+alpha_vector+e+relu 96x24x40 ld 40 40 "
        "96 96 *96"}},
      {"cublaslt.log",
       {"bf16 TN bias+gelu 96x24x40 ld 48 40 96 96 +bf16", "fp32 as tf32 TN 7x8x6 ld 6 6 7 7"}},
      {"cublas.log", {"fp32 as tf32 TN 96x24x40 (batch 4) ld 40 40 96 96 by 4096 960 2304 2304"}},
      {"mkl.log",
       {"bf16 to fp32 NN 24x40x16 ld 24 16 24 24",
        "fp32 NN pointers 24x40x16 (batch 3) ld 24 16 24 24 by 384 640 960 960",
        "fp32 NT 24x40x16 (batch 3) ld 24 40 24 24 by 4096 640 960 960",
        "fp32 TT pointers 8x9x10 (batch 2) ld 10 9 8 8 by 80 90 72 72",
        "fp64 TN 96x24x40 ld 64 40 96 96"}},
      {"rocblas_trace.log",
       {"bf16 to fp32 NT 64x32x16 (batch 5) ld 64 32 64 72 by 0 512 2048 4096",
        "complex fp64 CN pointers 8x7x6 (batch 3) ld 6 6 8 8 by 48 42 56 56",
        "fp16 TN 32x16x64 ld 64 72 32 32", "fp32 TN 96x24x40 ld 48 40 96 96",
        "fp64 NN 8x4x6 (batch 2) ld 8 6 8 8 by 64 24 32 32"}},
      {"hipblaslt_trace.log",
       {"bf16 TN bias+swish 96x24x40 ld 48 40 96 96 +fp32",
        "fp32 as tf32 NT 8x7x6 (batch 3) ld 8 7 8 8 by 64 42 56 56"}},
      {"bench_session.log",
       {"bf16 TN 96x24x40 ld 40 40 96 96", "fp16 TN 64x16x32 ld 32 32 64 64",
        "fp64 NT 48x8x16 ld 48 8 48 48"}},
      {"onednn.log",
       {"bf16 TN bias+gelu 96x24x40 ld 40 48 100 100 +fp32", "fp32 NN 8x4x6 ld 8 6 8 8",
        "fp32 TN bias 16x2x36 ld 36 36 16 16 +fp32"}},
      {"aiter.csv",
       {"bf16 to fp32 TN bias 96x24x40 ld 40 40 96 96 +fp32",
        "fp8 fnuz to bf16 TN scale_ab 64x16x32 ld 32 32 64 64"}},
      {"tunableop.csv",
       {"bf16 TN 96x24x40 ld 48 40 96 96", "fp16 NN bias 32x16x8 ld 32 8 32 32 +fp16",
        "fp32 NT 8x7x6 (batch 5) ld 8 7 8 8 by 48 42 56 56",
        "fp8 x bf8 to bf16 TN scale_ab_vector+bias 64x16x32 ld 32 32 64 64 +bf16"}},
      {"table.csv",
       {"bf16 TN bias+gelu 3072x512x768 ld 776 768 3072 3072 +bf16 *1200",
        "fp16 TN bias 768x512x3072 ld 3072 3072 768 768 +fp16 *12",
        "fp32 NN 128x128x64 (batch 48) ld 128 64 128 128 by 8192 8192 16384 16384 *24"}},
  }));
  CAPTURE(name);
  const std::string log = sampleLog(name);
  CHECK(imported(log) == expected);
  CHECK(imported("\uFEFF" + replacedIn(log, "\n", "\r\n")) == expected);
  CHECK(imported(replacedIn(log, "\n", "\r")) == expected);
  CHECK(imported(replacedIn(log, "\n", "\x1b[0m\n\x1b[1;32m")) == expected);
  const std::string prefix =
      GENERATE(" 3: ", "[1,0]<stdout>:", "[default0]:", "[rank2]: ", "web-1  | ",
               "[pod/trainer-0/main] ", "2026-03-09T14:21:07.123456789Z ", "(Worker pid=77) ");
  CAPTURE(prefix);
  CHECK(imported(prefix + replacedIn(log, "\n", "\n" + prefix)) == expected);
  CHECK(imported("Loading the model, 1,2,3\n" + log.substr(0, log.size() - 1)) == expected);
}

TEST_CASE("GEMMs of a vendor's log that cannot be tuned, or are damaged, are listed") {
  const auto [name, from, to,
              lost] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"hipblaslt.log", "--scaleA s", "--scaleA 3", "2: block scaling is not supported"},
      {"hipblaslt.log", "--bias_source d", "--gradient --bias_source c",
       "2: the bias's source 'c' is not a, b or d"},
      {"hipblaslt.log", "--scaleD", "--grouped_gemm -m 8", "2: grouped GEMMs are not supported"},
      {"hipblaslt.log", "--scaleD", "-m 8", "2: m is given twice"},
      {"hipblaslt.log", "--compute_type xf32_r", "", "1: compute_type is missing"},
      {"rocblas_trace.log", ",0x30,96,atomics_allowed", "",
       "2: rocblas_sgemm must have 13 arguments or more"},
      {"cublaslt.log", "rows=40 cols=24", "rows=48 cols=24",
       "2: the sizes of A, B and D do not fit together"},
      {"onednn.log", "4x6:6x8:4x8,0.25", "4x6:6x8", "5: the line is cut short"},
      {"hipblaslt_profile.log", "6 }", "{'loss': 3}", "1: the closing brace is missing"},
      {"cublaslt.log", "transb=OP_T]", "[rank1]: step", "3: computeDesc is cut short"},
      {"rocblas_trace.log", ",32,2,atomics_allowed", ",32,2",
       "7: it ends earlier than this log's other calls, as if cut short"},
      {"tunableop.csv", "AndBiasTunableOp", "TunableOp",
       "3: it ends earlier than this log's other calls, as if cut short"},
      {"onednn.log", ",,,4x6:6x8:4x8,0.25", "", "5: the line is cut short"},
      {"hipblaslt_profile.log", "6 }", "", "1: the closing brace is missing"},
      {"rocblas_profile.log", "d_type: \"i32_r", "d_type: \"i8_r",
       "3: C and D of different types are not supported, unless beta is 0"},
      {"cublaslt.log", "ld=48", "ld=48 order=ORDER_COL32",
       "2: 'order=ORDER_COL32' in Adesc is not supported"},
      {"cublaslt.log", "GELU_BIAS", "BGRADB", "2: EPILOGUE_BGRADB is not supported"},
      {"cublas.log", "i!  ldb: type=int; val=40\n", "", "3: ldb is missing"},
      {"mkl.log", ",96) 21.40us", "", "2: DGEMM_64 must have 13 arguments, in brackets"},
      {"tunableop.csv", "nn_32_16_8", "nn_32_16", "3: k is missing"},
  }));
  CHECK(imported(replacedIn(sampleLog(name), from, to)).back() == lost);
}

TEST_CASE("lines are numbered as grep does, and a long one costs only itself") {
  const std::string longLine(3 * logs::kMaxLineBytes, 'x');
  CHECK(imported("10%\r20%\r\n" + longLine + "\nGemmTunableOp_float_NN,nn_8_2_3\n" + longLine) ==
        Texts{"fp32 NN 8x2x3 ld 8 3 8 8", "2: longer than the limit of 64 KiB",
              "4: longer than the limit of 64 KiB"});
}

TEST_CASE("UTF-16 with a byte-order mark is read, across the chunks of a long file") {
  const bool bigEndian = GENERATE(false, true);
  std::u16string text = u"\uFEFFname,m,n,k\r\n";
  // Characters of two units, at odd offsets, so that a chunk ends inside one.
  text += u"x";
  for (size_t i = 0; i < logs::kMaxLineBytes / 4; ++i)
    text += i % 1000 == 999 ? u"\r\n" : u"\U0001F600";
  text += u",8,4,6\r\n";
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(bigEndian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(bigEndian ? unit & 0xFF : unit >> 8);
  }
  CHECK(imported(bytes) == Texts{"fp32 NN 8x4x6 ld 8 6 8 8"});
}

TEST_CASE("a file that is ambiguous, newer or not text is refused whole") {
  CHECK_THROWS_WITH(importedLogsOf("8,4,2,6\n"),
                    containing("log:1: a table of more than M, N and K"));
  CHECK_THROWS_WITH(importedLogsOf("m,n,k,calls,count\n"), "log:1: two columns give count");
  CHECK_THROWS_WITH(importedLogsOf("gemmtune_format,m,n,k\n2,1,1,1\n"),
                    containing("newer release"));
  CHECK_THROWS_WITH(importedLogsOf(std::string("m\0,\0n\0", 6)), containing("byte-order mark"));
}

TEST_CASE("AMD's 8-bit floats are OCP unless the user says otherwise") {
  CHECK_THAT(importedLogsOf(sampleLog("hipblaslt.log")).notices().at(0), containing("--fnuz"));
  CHECK(importedLogsOf("m,n,k,type\n8,8,8,f8_r", {.amd = {.fnuz = true}})
            .ranked({})
            .at(0)
            .kind.type.a.stored == DataType::F8Fnuz);
}

TEST_CASE("hipBLASLt gives its batch mode as a number") {
  const std::string command = "hipblaslt-bench -m 8 -n 4 -k 6 --batch_count 2 --batch_mode ";
  CHECK(imported(command + "0\n") == Texts{"fp16 NN 8x4x6 (batch 2) ld 8 6 8 8 by 48 24 32 32"});
  CHECK(imported(command + "1\n") ==
        Texts{"fp16 NN pointers 8x4x6 (batch 2) ld 8 6 8 8 by 48 24 32 32"});
  CHECK(imported(command + "2\n") == Texts{"1: grouped GEMMs are not supported"});
  const std::string profile = sampleLog("hipblaslt_profile.log");
  CHECK(imported(replacedIn(profile, "scaleA:", "batch_mode: 0, scaleA:")) == imported(profile));
}

TEST_CASE("hipBLASLt multiplies in the type that its compute type names, or else the narrower") {
  const auto [options, multiplied] = GENERATE(table<std::string, DataType>({
      {"--a_type f8_fnuz_r --compute_type f32_r", DataType::F8Fnuz},
      {"--b_type f8_fnuz_r --compute_type f32_r", DataType::F8Fnuz},
      {"--a_type f8_fnuz_r --compute_type f32_f16_r", DataType::F16},
      {"--compute_type f32_bf16_r", DataType::BF16},
      {"-r f32_r --compute_type xf32_r", DataType::TF32},
  }));
  const std::string command = "hipblaslt-bench -m 8 -n 4 -k 6 " + options + "\n";
  CAPTURE(imported(command));
  const ProblemType type = importedLogsOf(command).ranked({}).at(0).kind.type;
  CHECK(type.a.multiplied == multiplied);
  CHECK(type.b.multiplied == multiplied);
}

TEST_CASE("rocBLAS's xf32 mode comes from a process's trace, a command or the user") {
  const std::string call = "rocblas_sgemm,N,N,8,4,6,1,0x10,8,0x20,6,0,0x30,8,atomics_allowed\n";
  const std::string plain = "fp32 NN 8x4x6 ld 8 6 8 8";
  const std::string fast = "fp32 as tf32 NN 8x4x6 ld 8 6 8 8";
  CHECK(imported("0: rocblas_set_math_mode,1\n0: " + call + "1: " + call +
                 "0: rocblas_set_math_mode,0\n0: " + call) == Texts{plain + " *2", fast});
  CHECK(imported("rocblas_set_math_mode,1,is not supported\n" + call) == Texts{plain});
  CHECK(imported("rocblas-bench -f gemm -m 8 -n 4 -k 6 --math_mode 1\n") == Texts{fast});
  CHECK(imported(importedLogsOf("rocblas-bench -f gemm -m 8 -n 4 -k 6\n", {.xf32 = true})) ==
        Texts{fast});
}

TEST_CASE("a profile's unknown keys are named") {
  const std::string log = sampleLog("rocblas_profile.log");
  CHECK(importedLogsOf(log).notices().empty());
  CHECK(imported(replacedIn(log, "rocblas_function", "\"rocblas_function\"")) == imported(log));
  CHECK(importedLogsOf(replacedIn(log, "algo:", "tiling: 4, algo:")).notices() ==
        Texts{"ignored: rocBLAS profile's 'tiling'"});
}

TEST_CASE("the groups that oneMKL logs of a longer batch are kept") {
  CHECK(imported("MKL_VERBOSE "
                 "SGEMM_BATCH({N,...},{N,...},{8,...},{4,...},{6,...},0x1,0x2,{8,...},0x3,{6,...},"
                 "0x4,0x5,{8,...},7,{1,...}) 4.39ms\n") ==
        Texts{"fp32 NN pointers 8x4x6 ld 8 6 8 8",
              "1: the groups after the first 1, which oneMKL does not log"});
}

TEST_CASE("oneDNN's operands become those of the column-major call") {
  const auto [call, expected] = GENERATE(table<std::string, std::string>({
      {"matmul,x,undef,src:f32::blocked:ba::f0 wei:f32::blocked:ab::f0 "
       "dst:f32::blocked:ab::f0,,,4x6:6x8",
       "fp32 NT 8x4x6 ld 8 4 8 8"},
      {"matmul,x,undef,src:f32::blocked:ab::f0 wei:f32::blocked:ba::f0 "
       "bia:f32::blocked:ab::f0_mask2 dst:f32::blocked:ba::f0,,,4x6:6x8",
       "fp32 TN bias_n 4x8x6 ld 6 6 4 4 +fp32"},
      {"matmul,x,undef,src:f32::blocked:abc::f0 wei:f32::blocked:acb::f0 "
       "dst:f32::blocked:abc::f0,,,3x4x6:1x6x8",
       "fp32 TN 8x4x6 (batch 3) ld 6 6 8 8 by 0 24 32 32"},
      {"matmul,x,undef,src:f32::blocked:acbd::f0 wei:f32::blocked:abcd::f0 "
       "dst:f32::blocked:abcd::f0,,,2x3x4x6:2x3x6x8",
       "fp32 NN pointers 8x4x6 (batch 6) ld 8 18 8 8 by 48 72 32 32"},
      {"matmul,x,undef,src_f32::blocked:abc:f0 wei_f32::blocked:abc:f0 "
       "dst_f32::blocked:abc:f0,,,b2m4n8k6",
       "fp32 NN 8x4x6 (batch 2) ld 8 6 8 8 by 48 24 32 32"},
      {"matmul,x,undef,src:s8::blocked:ab::f0 wei:s8:a:blocked:BA16a64b4a::f0 "
       "dst:f32::blocked:ab::f0,attr-scales:src0:0:f32+wei:2:f32,,4x6:6x8",
       "int8 to fp32 TN scale_ab_vector 8x4x6 ld 6 6 8 8"},
      {"gemm_api,,undef,src_f32::blocked:ab:f0 wei_f32::blocked:ba:f0 dst_f32::blocked:ab:f0,lda:9 "
       "ldb:7 attr-scales:src:common:2 ,,4x6:6x8",
       "fp32 TN 8x4x6 ld 7 9 8 8"},
      {"inner_product,x,backward_data,src:f32::blocked:ab::f0 wei:f32::blocked:ab::f0 "
       "bia:undef::undef::: dst:f32::blocked:ab::f0,,,mb4ic6oc8",
       "fp32 NN 6x4x8 ld 6 8 6 6"},
      {"inner_product,x,backward_weights,src:f32::blocked:ab::f0 wei:f32::blocked:ab::f0 "
       "bia:f32::blocked:a::f0 dst:f32::blocked:ab::f0,,,mb4ic6oc8",
       "fp32 NT 6x8x4 ld 6 8 6 6"},
      {"matmul,x,undef,src:f32::sparse:csr::f0 wei:f32::blocked:ab::f0 "
       "dst:f32::blocked:ab::f0,,,4x6:6x8",
       "1: sparse operands are not supported"},
      {"matmul,x,undef,src:f32::blocked:ab::f0 wei:f32::blocked:ab::f0 "
       "dst:f32::blocked:ab::f0,,,4x6:7x8",
       "1: the sizes in '4x6:7x8' do not fit together"},
  }));
  CHECK(imported("onednn_verbose,v1,primitive,exec,cpu," + call + ",0.5\n") == Texts{expected});
}

TEST_CASE("the captures of BERT agree with each other") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  const auto capture = [](const char* name) {
    return readFile(corpus().parent_path() / "logs" / name);
  };
  const Texts all = imported(capture("bert-cublaslt.log"));
  CHECK(all.size() == 22);
  CHECK(importedLogsOf(capture("bert-cublaslt.log")).tally.totals().calls == 66);
  // Plain cuBLAS has no bias, and TunableOp no counts.
  Texts plain = all;
  std::erase_if(plain, [](const std::string& row) { return row.find("bias") != row.npos; });
  CHECK(imported(capture("bert-cublas.log")) == plain);
  CHECK(imported(capture("bert-cublas.log") + capture("bert-tunableop.csv") +
                 capture("bert-cublaslt.log")) == all);
  Texts uncounted;
  for (const std::string& row : all) uncounted.push_back(row.substr(0, row.find(" *")));
  CHECK(imported(capture("bert-tunableop.csv")) == uncounted);
}

TEST_CASE("a config's counts add up, and its level of the shipped spaces is checked") {
  const Group group =
      groupOf({.sizes = "Exact: {sizes: [8, 8, 1, 8], count: 5}, Exact: [4, 4, 1, 4], "
                        "Exact: {sizes: [8, 8, 1, 8], count: 2}"});
  CHECK(group.calls == std::map<Shape, double>{{group.sizes.at(0), 7}});
  CHECK(read(Parts{.globals = "BuiltinSolutions: quick"}).settings.builtinLevel == "quick");
  CHECK_THAT(errorOf(Parts{.globals = "BuiltinSolutions: 4"}.text()),
             containing("quick, 3, 5 or 7"));
}

}  // namespace
}  // namespace gemmtune::test
