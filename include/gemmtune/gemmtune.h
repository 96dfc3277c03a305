/* Runs the GEMMs of a library file that `gemmtune library` wrote. C99 and C++.
 *
 * Every function is thread-safe. Numbers and fields keep their meaning in all later releases.
 * Structs that start with struct_size only grow at their end, and there 0 means "as before". */
#ifndef GEMMTUNE_GEMMTUNE_H
#define GEMMTUNE_GEMMTUNE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t gemmtune_status;
enum {
  GEMMTUNE_OK = 0,
  GEMMTUNE_INVALID_ARGUMENT = 1,
  GEMMTUNE_BAD_FILE = 2,     /* unreadable, damaged, or no library file */
  GEMMTUNE_TOO_NEW = 3,      /* the file, or a field of a struct, needs a later release */
  GEMMTUNE_WRONG_DEVICE = 4, /* the file is for another kind of device */
  GEMMTUNE_NO_KERNEL = 5,  /* the file lacks these types, transposes or epilogue; see tuned_only */
  GEMMTUNE_UNVERIFIED = 6, /* it has them, but `gemmtune library --verify` has yet to pass */
  GEMMTUNE_OUT_OF_MEMORY = 7,
  GEMMTUNE_FAILED = 8, /* the device, its driver or the system reported an error */
  /* Only a kernel with other bits could serve this call of a batch-invariant type. */
  GEMMTUNE_NOT_INVARIANT = 9
};

typedef int32_t gemmtune_type;
enum {
  GEMMTUNE_DEFAULT_TYPE = 0,
  GEMMTUNE_F32 = 1,
  GEMMTUNE_F64 = 2,
  GEMMTUNE_COMPLEX_F32 = 3,
  GEMMTUNE_COMPLEX_F64 = 4,
  GEMMTUNE_F16 = 5,
  GEMMTUNE_BF16 = 6,
  GEMMTUNE_TF32 = 7, /* only as multiply_a and multiply_b, of fp32 */
  GEMMTUNE_I8 = 8,
  GEMMTUNE_I8X4 = 9, /* four int8 along K, counted as one element */
  GEMMTUNE_I32 = 10,
  GEMMTUNE_I64 = 11,
  GEMMTUNE_F8 = 12,  /* OCP E4M3 */
  GEMMTUNE_BF8 = 13, /* OCP E5M2 */
  GEMMTUNE_F8_FNUZ = 14,
  GEMMTUNE_BF8_FNUZ = 15,
  GEMMTUNE_TF32X3 = 16, /* like GEMMTUNE_TF32, but as three products, with the accuracy of fp32 */
  GEMMTUNE_I4 = 17,     /* only of a packed weight */
  GEMMTUNE_F4 = 18,     /* OCP E2M1; likewise */
  GEMMTUNE_E8 = 19      /* OCP E8M0; only of block scales */
};

typedef int32_t gemmtune_order;
enum { GEMMTUNE_COLUMN_MAJOR = 0, GEMMTUNE_ROW_MAJOR = 1 };

typedef int32_t gemmtune_op;
enum {
  GEMMTUNE_AS_IS = 0,
  GEMMTUNE_TRANSPOSE = 1,
  GEMMTUNE_CONJUGATE = 2,
  GEMMTUNE_CONJUGATE_TRANSPOSE = 3,
  GEMMTUNE_PREPACKED = 16 /* only gemmtune_prepack(), in pack.h, makes such a matrix */
};

typedef int32_t gemmtune_batch_mode;
enum {
  GEMMTUNE_STRIDED = 0,
  GEMMTUNE_POINTERS = 1, /* each matrix's data is an array of `batch` pointers, on the device */
  /* `batch` groups divide this side, whose size is that of them all. The matrices that have the
   * side are single, and the others have a batch stride. Nothing past the last end is written. */
  GEMMTUNE_RAGGED_M = 2,
  GEMMTUNE_RAGGED_N = 3,
  GEMMTUNE_RAGGED_K = 4,
  /* A strided batch, of whose D only the first columns are written, or rows in row-major order. */
  GEMMTUNE_MASKED = 5
};

typedef int32_t gemmtune_scale_mode;
enum { GEMMTUNE_SCALARS = 0, GEMMTUNE_VECTORS = 1 /* M values for A, and N for B */ };

typedef int32_t gemmtune_side;
enum { GEMMTUNE_ALONG_M = 0 /* a value per row of D */, GEMMTUNE_ALONG_N = 1 };

typedef int32_t gemmtune_activation;
enum {
  GEMMTUNE_NO_ACTIVATION = 0,
  GEMMTUNE_ABS = 1,
  GEMMTUNE_CLAMP = 2,
  GEMMTUNE_CLIPPED_RELU = 3,
  GEMMTUNE_DGELU = 4,
  GEMMTUNE_DRELU = 5,
  GEMMTUNE_EXP = 6,
  GEMMTUNE_GELU = 7,
  GEMMTUNE_GELU_SCALING = 8,
  GEMMTUNE_LEAKY_RELU = 9,
  GEMMTUNE_RELU = 10,
  GEMMTUNE_SIGMOID = 11,
  GEMMTUNE_SILU = 12,
  GEMMTUNE_SWISH = 13,
  GEMMTUNE_TANH = 14
};

/* What becomes of a gate g and its up projection u. */
typedef int32_t gemmtune_gate;
enum {
  GEMMTUNE_NO_GATE = 0,
  GEMMTUNE_SWIGLU = 1, /* silu(g) u */
  GEMMTUNE_GEGLU = 2,  /* gelu(g) u, with the tanh approximation */
  GEMMTUNE_GPT_OSS = 3 /* h sigmoid(p h) (1 + u clamped to [-q, q]), where h is min(g, q) */
};

typedef int32_t gemmtune_gate_layout;
enum { GEMMTUNE_HALVES = 0 /* all the gates come first */, GEMMTUNE_INTERLEAVED = 1 };

/* What a bias's gradient is the sum of. */
typedef int32_t gemmtune_bias_source;
enum {
  GEMMTUNE_SUM_OF_D = 0, /* before it is converted, over the side that is not bias_side */
  GEMMTUNE_SUM_OF_A = 1, /* over K, which gives m values */
  GEMMTUNE_SUM_OF_B = 2  /* over K, which gives n values */
};

/* What an int4 code q stands for, with its block's scale s and the number z that follows s. */
typedef int32_t gemmtune_zero_point;
enum {
  GEMMTUNE_NO_ZERO_POINT = 0,      /* (q - 8) s, and there is no z */
  GEMMTUNE_INTEGER_ZERO_POINT = 1, /* (q - z) s */
  GEMMTUNE_OFFSET_ZERO_POINT = 2   /* (q - 8) s + z */
};

enum { GEMMTUNE_ALL_OF_K = -1 };

/* With a type that was tuned with BatchInvariant, a column of D has the same bits whatever N is,
 * wherever it lies, and from run to run. In row-major order that is a row, whatever M is. */
typedef int64_t gemmtune_invariance;
enum {
  GEMMTUNE_INVARIANCE_OPTIONAL = 0, /* such a type serves the call if the file has no other */
  GEMMTUNE_INVARIANCE_REQUIRED = 1, /* only such a type does; with none it is GEMMTUNE_NO_KERNEL */
  GEMMTUNE_INVARIANCE_PREFERRED = 2 /* such a type does if the file has one */
};

/* A matrix as it is stored. Strides count elements. This struct never changes. */
typedef struct gemmtune_matrix {
  const void* data; /* on the device. D's and E's are written to */
  gemmtune_type type;
  gemmtune_op op;         /* only A and B have one */
  int64_t ld;             /* between columns if column-major, else between rows */
  int64_t batch_stride;   /* 0 for an input that all batches share */
  int64_t element_stride; /* within a column, or a row; 0 stands for 1 */
} gemmtune_matrix;

/* A scale for each block of A or B. Rows run along M for A, and along N for B. Strides count
 * elements. This struct never changes. */
typedef struct gemmtune_block_scales {
  const void* data;   /* on the device; null if the operand has none */
  gemmtune_type type; /* fp32 by default; GEMMTUNE_E8 for MX formats */
  gemmtune_zero_point zero_point;
  int64_t block_rows, block_k;       /* powers of two. block_k may be GEMMTUNE_ALL_OF_K */
  int64_t rows, columns;             /* how many blocks there are along M or N, and along K */
  int64_t row_stride, column_stride; /* 0 for a packed weight, whose layout is fixed */
  int64_t batch_stride;
} gemmtune_block_scales;

/* D = alpha op(A) op(B) + beta C, where D is m x n and op(A) is m x k. */
typedef struct gemmtune_call {
  size_t struct_size;
  gemmtune_order order;
  gemmtune_batch_mode batch_mode;
  int64_t m, n, k, batch;
  /* A and B are not read if alpha is 0, nor C if beta is 0. C has D's type, and may be D. */
  gemmtune_matrix a, b, c, d;
  /* These and the activation's arguments are rounded to the compute type. One that is outside its
   * range, or a fraction for an integer type, is GEMMTUNE_INVALID_ARGUMENT. */
  double alpha, beta;
  double alpha_imaginary, beta_imaginary;
  /* A and B are converted to these types before they are multiplied. By default they are not. */
  gemmtune_type multiply_a, multiply_b;
  /* The epilogue computes in this type. It defaults to int32 for integers, to fp32 for narrower
   * floats, and otherwise to A's type. */
  gemmtune_type compute_type;

  /* The epilogue, in its order. A null pointer leaves a step out. All batches share the scales and
   * vectors, which are on the device and, apart from the bias, of the compute type. */
  gemmtune_scale_mode scale_mode; /* of scale_a and scale_b */
  const void* scale_a;
  const void* scale_b;
  const void* alpha_vector;
  const void* scale_c;
  const void* bias;
  gemmtune_type bias_type; /* D's by default */
  gemmtune_side alpha_vector_side, bias_side;
  gemmtune_activation activation;
  double activation_p, activation_q;
  gemmtune_matrix e; /* receives what the activation is applied to; of D's type by default */
  void* amax;        /* receives the largest magnitude of the activation's results */
  const void* scale_d;

  /* For a caller that has another GEMM to fall back on. With 1, only a fast kernel that was tuned
   * at this size runs, and any other call is GEMMTUNE_NO_KERNEL. A batch-invariant type serves
   * every size even so, since the other GEMM would give other bits. */
  int64_t tuned_only;
  gemmtune_invariance batch_invariance;

  /* `batch` numbers on the device: the cumulative ends of ragged groups, or the counts of masked
   * ones. An end below an earlier one makes an empty group, and all are clamped to the size. */
  const int32_t* groups;
  int64_t expected_count; /* of a masked group, for choosing a kernel; by default its capacity */
  /* The elements between two groups' scales and vectors, or 0 where the groups share them. */
  int64_t scale_a_stride, scale_b_stride, alpha_vector_stride, bias_stride;

  gemmtune_block_scales block_scales_a, block_scales_b;

  /* The gate follows the scales and the bias, and precedes C. D and C then have m / 2 rows or, in
   * row-major order, n / 2 columns. Its p and q are activation_p and activation_q. */
  gemmtune_gate gate;
  gemmtune_gate_layout gate_layout;

  /* With 1 the epilogue runs backward. E is an input, and an activation, such as GEMMTUNE_DGELU,
   * multiplies each result by its value at E. The bias is not added, but receives a gradient: a
   * vector for each batch, one after another. */
  int32_t gradient;
  gemmtune_bias_source bias_source;

  /* With 1, whatever of A, B and D is converted to an 8-bit float is rounded up or down at random,
   * and without bias. The random numbers depend only on the seed and the element's place. */
  int64_t stochastic_rounding;
  uint64_t rounding_seed;
} gemmtune_call;

/* Returns one column-major product with alpha 1, and all else 0. Start every call from this. */
static inline gemmtune_call gemmtune_default_call(void) {
  gemmtune_call call;
  memset(&call, 0, sizeof call);
  call.struct_size = sizeof call;
  call.batch = 1;
  call.alpha = 1;
  return call;
}

typedef struct gemmtune_options {
  size_t struct_size;
  /* "cpu", "cuda:N" or "hip:N". By default the file's kind, and this thread's current GPU. */
  const char* device;
  /* Calls that the file has no entry for are appended to this CSV file, for `gemmtune import`.
   * By default it is the one that GEMMTUNE_UNTUNED_LOG names, if any. */
  const char* untuned_log;
  /* CPU threads per call. By default GEMMTUNE_THREADS, else as many as the process can run. */
  int64_t threads;
  /* The file of a shared library that is loaded: a BLAS, libtorch, or one that links them. Its
   * threads spin between its own calls, so a CPU's calls borrow them and do not compete with them.
   * The default count is then the one that it has now, and they are borrowed while it keeps that.
   */
  const char* threads_of;
} gemmtune_options;

typedef struct gemmtune_choice {
  size_t struct_size;
  const char* solution; /* its name, valid until the library is closed; "" for an empty product */
  size_t workspace_bytes;
  double microseconds;     /* as tuned, or else predicted; 0 if not known */
  int64_t tuned;           /* 1 if this is the file's entry for the size, else 0 */
  int64_t batch_invariant; /* 1 if its type is, else 0 */
} gemmtune_choice;

typedef struct gemmtune_library gemmtune_library;

/* `options` may be null. A GPU library works in the context that is current now, if that is of
 * its device, and else in the device's primary context. No function changes what is current. */
gemmtune_status gemmtune_open(const char* path, const gemmtune_options* options,
                              gemmtune_library** library);

/* Its calls must have finished, and graphs that hold them must not run again. Null is allowed. */
void gemmtune_close(gemmtune_library* library);

/* Returns the device's name, such as "cuda:0". */
const char* gemmtune_device(const gemmtune_library* library);

/* Gives the workspace that the fastest solution needs. The data of A, B, C and D may be null, and
 * then count as aligned to 16 bytes; a call with less aligned data can need more. */
gemmtune_status gemmtune_workspace_bytes(gemmtune_library* library, const gemmtune_call* call,
                                         size_t* bytes);

/* Tells what gemmtune_gemm() would run with that much workspace. Set choice->struct_size first. */
gemmtune_status gemmtune_choose(gemmtune_library* library, const gemmtune_call* call,
                                size_t workspace_bytes, gemmtune_choice* choice);

/* The workspace is device memory with any content and alignment, and is this call's alone until
 * the call has finished. With less than was asked for, or none, a slower solution runs, or for a
 * batch-invariant type that has none with the same bits, the status is GEMMTUNE_NOT_INVARIANT.
 * On a GPU the work is only queued on `stream`, a cudaStream_t or hipStream_t, and may be captured
 * in a graph. On a CPU `stream` is ignored. */
gemmtune_status gemmtune_gemm(gemmtune_library* library, const gemmtune_call* call, void* workspace,
                              size_t workspace_bytes, void* stream);

/* A grouped GEMM: `count` calls, each with its own sizes, strides, operands and scalars. All are
 * checked before any runs. They then run in order, each with the kernel for its size, and share the
 * workspace. All must have one struct_size. */
gemmtune_status gemmtune_grouped_gemm(gemmtune_library* library, const gemmtune_call* calls,
                                      size_t count, void* workspace, size_t workspace_bytes,
                                      void* stream);

/* Gives the most that gemmtune_workspace_bytes() gives for any of the calls. */
gemmtune_status gemmtune_grouped_workspace_bytes(gemmtune_library* library,
                                                 const gemmtune_call* calls, size_t count,
                                                 size_t* bytes);

/* Returns why this thread's last failed call failed. The text is valid until another fails. */
const char* gemmtune_last_error(void);

/* Returns the release, such as "0.1.0". */
const char* gemmtune_version(void);

#ifdef __cplusplus
}
#endif

#endif
