/* Packs a constant weight once, into the layout that gemmtune's kernels read. C99 and C++. */
#ifndef GEMMTUNE_PACK_H
#define GEMMTUNE_PACK_H

#include <gemmtune/gemmtune.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Dense weights, for a CPU's library that was tuned with PrepackedA.
 *
 * The weight is a column-major call's a, or a row-major one's b, in fp32, fp64, fp16, bf16 or int8,
 * with any strides. Besides it, these read only the call's order, k, batch and batch_mode, and the
 * weight's other size. So one copy serves any number of tokens, with any such library. */
gemmtune_status gemmtune_prepacked_bytes(const gemmtune_call* call, size_t* bytes);

/* Copies the weight into `memory`, which may have any alignment and must not overlap it, and
 * describes the copy in `prepacked`, which may be the call's own matrix. gemmtune_gemm() refuses
 * the copy in a call with other sizes or another type. */
gemmtune_status gemmtune_prepack(const gemmtune_call* call, void* memory, size_t bytes,
                                 gemmtune_matrix* prepacked);

/* The 4-bit weights of checkpoints, for any device. */

/* Shapes are row-major, for N outputs, K inputs and G groups along K. Quotients are rounded up. */
typedef int32_t gemmtune_weight_layout;
enum {
  /* qweight int32 [K/8, N], scales [G, N], qzeros int32 [G, N/8], each stored less one */
  GEMMTUNE_GPTQ = 1,
  /* The same with the zeros as they are: the checkpoint format gptq_v2 */
  GEMMTUNE_GPTQ_V2 = 2,
  /* AWQ's version gemm: qweight int32 [K, N/8], scales [G, N], qzeros int32 [G, N/8] */
  GEMMTUNE_AWQ = 3,
  /* int4: weight_packed int32 [N, K/8], weight_scale [N, G], weight_zero_point int32 [N/8, G].
   * fp4: weight_packed uint8 [N, K/2], weight_scale [N, G] */
  GEMMTUNE_COMPRESSED_TENSORS = 4,
  /* fp4: blocks uint8 [N, K/32, 16], scales uint8 [N, K/32] */
  GEMMTUNE_GPT_OSS_BLOCKS = 5
};

/* Contiguous arrays in the host's memory. Their sizes are checked against the shape. */
typedef struct gemmtune_weight {
  size_t struct_size;
  gemmtune_weight_layout layout;
  gemmtune_type type; /* GEMMTUNE_I4 or GEMMTUNE_F4 */
  int64_t out_features, in_features;
  int64_t experts;    /* a further first dimension of each array but g_idx; 0 stands for 1 */
  int64_t group_size; /* int4: 32, 64, 128, ... or GEMMTUNE_ALL_OF_K. MXFP4: 32. NVFP4: 16 */
  /* As stored. int4: fp16, bf16 or fp32. MXFP4: GEMMTUNE_E8. NVFP4: GEMMTUNE_F8 */
  gemmtune_type scale_type;
  /* This is the other operand's type, fp16 or bf16, to which int4's scales are rounded. It defaults
   * to their own. MXFP4 may also meet MXFP8, and is packed alike for all. */
  gemmtune_type activation_type;
  const void* data;
  size_t data_bytes;
  const void* scales;
  size_t scale_bytes;
  const void* zeros; /* null for fp4, and for int4 whose zero points are all 8 */
  size_t zero_bytes;
  const int32_t* g_idx; /* null, or GPTQ's K numbers, which must be k / group_size */
} gemmtune_weight;

typedef struct gemmtune_packed_weight {
  size_t struct_size;
  size_t data_bytes, scale_bytes;
  /* For a column-major call's a and block_scales_a, or a row-major one's b and block_scales_b.
   * Their data point to the packed arrays. For a GPU, copy those and point to the copies. */
  gemmtune_matrix matrix;
  gemmtune_block_scales scales;
} gemmtune_packed_weight;

/* Fills `data` and `scales`, which are in the host's memory and do not overlap the weight's arrays,
 * and describes them in `packed`, whose struct_size must be set. With both null it only describes
 * them, which gives the bytes that they need. */
gemmtune_status gemmtune_pack_weight(const gemmtune_weight* weight, void* data, size_t data_bytes,
                                     void* scales, size_t scale_bytes,
                                     gemmtune_packed_weight* packed);

#ifdef __cplusplus
}
#endif

#endif
