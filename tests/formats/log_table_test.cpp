#include "formats/logs.h"

namespace gemmtune::test {
namespace {

TEST_CASE("a table reads the same however a spreadsheet saves it") {
  const std::string table = GENERATE(
      "M,N,K\n1024,512,64\n", "1024,512,64", "# mine\n1024 512  64\n", " K  N  M\n 64  512  1024\n",
      "Sizes as M, N and K\n;;\nM;N;K;\n1.024;512,00;64;\n;;\n",
      "sep=;\nm;n;k\n1\u202F024;512;64\n", "\"M (rows)\",\"N\",\"K\"\n\"1,024\",512.0,=\"64\"\n",
      "m\tn\tk\tbatch\n1,024\t'512\t64\t\n",
      "note,m,n,k\n\"two\nlines, \"\"quoted\"\"\",1024,512,64\nDecoder\nTotal,1024,512,64\n",
      "m,n,k\n1.024E+03,5.120000e+02,64\n",
      "| m | n | k |\n|--|--:|--|\n| 1024 | 512 | 64\u00A0|\n", "m,n,k\nk,n,m\n64,512,1024\n",
      "\"m\" \"n\" \"k\"\n\"1\" 1024 512 64\n", "\"m\",\"n\",\"k\"\n\"qkv\",1024,512,64\n",
      "\"\",\"m\",\"n\",\"k\"\n\"1\",1024,512,64\n", "      m    n   k\n0  1024  512  64\n",
      "# m n k\n1.024000e+03 5.120000e+02 6.400000e+01\n", "layer M N K\nqkv 1,024 512 64\n",
      "0: m n k\n0: 1024 512 64\n", "m,n,k\n#8,8,8\n# was 8\n1024,512,64\n",
      "layer,m,n,k\nmean,1024,512,64\n", "layer,m,n,k\nsum,1024,512,64\n",
      "layer,m,n,k\n#1 qkv,1024,512,64\n");
  CAPTURE(table);
  CHECK(imported(table) == Texts{"fp32 NN 1024x512x64 ld 1024 64 1024 1024"});
}

TEST_CASE("a table's other columns") {
  CHECK(imported("M,N,B,K,layout,dtype,calls\n8,4,2,6,TN,torch.float16,1.2E+03\n") ==
        Texts{"fp16 TN 8x4x6 (batch 2) ld 6 6 8 8 by 48 24 32 32 *1200"});
  CHECK(imported("m,n,k,batch_mode,type,trans_b,epilogue,count\n"
                 "8,4,6,none,complex fp32,R,bias_n,2\n8,4,6,none,complex fp32,R,bias_n,3\n") ==
        Texts{"complex fp32 NR bias_n 8x4x6 ld 8 6 8 8 +complex fp32 *5"});
  CHECK(imported("m,n,k\n1.02E+03,4,6\n") ==
        Texts{"2: m '1.02E+03' may have been rounded; write it with digits only"});
  CHECK(importedLogsOf("m,n,k,bacth\n1,2,3,4\n0,2,3,4\n").notices() ==
        Texts{"ignored: the column 'bacth'", "calls with a size of 0 are left out: 1"});
}

TEST_CASE("rows that cannot be read are listed, and the others are kept") {
  CHECK(imported("name;m;n;k;lda;type;d_type\n"
                 "a;1.000;2;3\n"
                 "b;8;2.5;3\n"
                 "c;8;2\n"
                 "d;8;2;3;4\n"
                 "e;8;2;3;;fp6\n"
                 "f;8;2;3;;fp16;fp64\n"
                 "g;8;2;3;;;;1\n"
                 "h,8,2,3\n"
                 "i;1099511627776;2;3\n"
                 "j;8;2;3\n"
                 "\"k;8;2;3\n") ==
        Texts{"fp32 NN 8x2x3 ld 8 3 8 8",
              "2: m '1.000' may hold thousands or decimals; write it with digits only",
              "3: n must be a whole number from 0 to 2^40, not '2.5'", "4: k is missing",
              "5: lda must be at least 8 (matrices are column-major), not '4'",
              "6: the type 'fp6' is not supported",
              "7: fp16 to fp64 NN with fp32 arithmetic is not supported",
              "8: there are 8 cells for 7 columns",
              "9: the cells are not separated as the header's are",
              "10: a matrix spans more than the limit of 2^40 elements",
              "12: a quote is never closed, so the lines after it are lost too"});
}

TEST_CASE("a row is a summary only if its numbers say so") {
  const std::string table = "layer,m,n,k\na,8,4,6\nb,16,4,2\n";
  const Texts sizes = imported(table);
  CHECK(imported(table + "Sum,24,8,8\nmean,12,4,4\nAverage,12.5,4,4\nTotal,,,8\n") == sizes);
  CHECK(imported(table + "mean,9,4,4\n").back() == "fp32 NN 9x4x4 ld 9 4 9 9");
  CHECK(imported(table + "total,9,4,4\n").back() ==
        "4: 'total' is taken for a sum; rename it if it is a size");
  CHECK(imported(table + "# c,9,4,4\n").back() ==
        "4: '# c' is taken for a comment; rename it if it is a size");
}

TEST_CASE("no size is made of a split number, a cut row or another table") {
  CHECK(imported("m,n,k,count\n4,096,512,768\n") ==
        Texts{"2: '4,096' may be one number or two; write numbers with digits only"});
  CHECK_THAT(imported("m,n,k,order\n8,4,6,row-major\n").at(0),
             containing("2: sizes must be column-major"));
  const std::string table = "m,n,k,type\n8,4,6,bf16\n";
  const std::string size = "bf16 NN 8x4x6 ld 8 6 8 8";
  CHECK(imported(table + "8,4,1") ==
        Texts{size, "3: the row is cut short, with 3 cells for 4 columns"});
  CHECK(imported(table + "8,4,1,") ==
        Texts{size, "3: the row is cut short, with 3 cells for 4 columns"});
  CHECK(imported(table + "\nepoch,step,tokens\n1,2,3\n") ==
        Texts{size, "5: the header above this row does not name m, n and k"});
  CHECK_THAT(importedLogsOf(table + "8,4,1\n").notices().at(0),
             containing("log:3: this row has fewer cells"));
  CHECK_THAT(importedLogsOf("m,n,k\n8,4,1").notices().at(0),
             containing("log:2: no line end follows"));
}

TEST_CASE("each of a file's tables is read by its own header") {
  CHECK(imported("m n k batch\n8 4 6 1\n\nk n m rank\n2 4 16 "
                 "7\nM;N;K;dtype;out_dtype\n3;4;5;fp16;fp32\n") ==
        Texts{"fp16 to fp32 NN 3x4x5 ld 3 5 3 3", "fp32 NN 16x4x2 ld 16 2 16 16",
              "fp32 NN 8x4x6 ld 8 6 8 8"});
  CHECK(imported("m,n,k\n1e+05,4,6\n") == Texts{"fp32 NN 100000x4x6 ld 100000 6 100000 100000"});
}

TEST_CASE("AITER's tables are known by their columns or their names") {
  const auto [name, text, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"x.csv", "M,N,K,q_dtype_w\n4,8,6,torch.float8_e4m3fn\n",
       "fp8 to bf16 TN scale_ab_vector 8x4x6 ld 6 6 8 8"},
      {"x.csv", "M,N,K,DTYPE,OUTDTYPE\n4,8,6,torch.float16,torch.float32\n",
       "fp16 to fp32 TN 8x4x6"},
      {"configs/a8w8_untuned_gemm.csv", "M,N,K\n4,8,6\n",
       "int8 to bf16 TN scale_ab_vector 8x4x6 ld 6 6 8 8"},
      {"bf16_untuned_batched_gemm.csv", "B,M,N,K\n2,4,8,6\n",
       "bf16 TN 8x4x6 (batch 2) ld 6 6 8 8 by 48 24 32 32"},
      {"bf16_untuned_gemm.csv", "m,n,k,trans_a\n4,8,6,N\n", "fp32 NN 4x8x6 ld 4 6 4 4"},
      {"a8w8_blockscale_untuned_gemm.csv", "M,N,K\n4,8,6\n", "2: block scaling is not supported"},
      {"a4w4_tuned_gemm.csv", "cu_num,M,N,K\n256,4,8,6\n",
       "2: AITER's a4w4 GEMMs are not supported"},
      {"x.csv", "M,N,K,dtype,bpreshuffle\n4,8,6,torch.bfloat16,True\n",
       "2: swizzled operands are not supported"},
      {"x.csv", "cu_num,M,N,K,kernelId,splitK\n256,4,8,6,1,0\n", "2: only its file's name gives"},
  }));
  std::istringstream stream(text);
  logs::ImportedLogs importedLogs;
  logs::readLog(stream, name, importedLogs);
  CHECK_THAT(imported(importedLogs).at(0), containing(expected));
}

}  // namespace
}  // namespace gemmtune::test
