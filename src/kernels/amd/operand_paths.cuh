// The ways in which an operand reaches the matrix instructions:
//
//     global memory -> registers -> LDS -> fragments       ThroughLds
//     global memory --------------> LDS -> fragments       ThroughLds, with DirectToLds
//     global memory ---------------------> fragments       DirectToVgpr
//
// A 4-bit weight has packed_to_lds.cuh, and scaled_path.cuh adds block scales to any of these.
// Each method is one instruction, or a few. mainloop.cuh decides when they are issued.
#pragma once

#include "kernels/amd/global_operand.cuh"
#include "kernels/common/tile_loader.cuh"

namespace gemmtune {

// These are the values of Side::kPath.
constexpr int kThroughRegisters = 0, kDirectToLds = 1, kDirectToVgpr = 2;

// `Of` has the operand's Traits, Side, Smem and Fragment, and its place kSmemStart in a buffer. In
// all the paths, `buffer` is the offset in bytes of a buffer in LDS.
template <typename Of>
struct LdsTile {
  using T = typename Of::Fragment::Stored;

  static GEMMTUNE_INLINE T* smemOf(int buffer) {
    return reinterpret_cast<T*>(sharedMemory() + buffer + Of::kSmemStart);
  }

  static GEMMTUNE_INLINE constexpr int inSmem(RowAndK place) {
    return smemOffset<typename Of::Smem>(place.row, place.k);
  }

  // A K-major tile that has no room for padding is swizzled: the eight 16-byte pieces of each 128
  // bytes change places, in another way for each of eight adjacent lanes' rows. Doing so twice
  // undoes it.
  static GEMMTUNE_INLINE constexpr RowAndK swizzled(RowAndK place) {
    if constexpr (Of::Smem::kSwizzled) {
      place.k ^= static_cast<unsigned>(place.row) / Of::Side::kVectorWidth % 8 * (16 / sizeof(T));
    }
    return place;
  }
};

// Reads the fragments of what the `Loader` has put in LDS.
template <typename Problem, typename Of, typename Loader>
class ThroughLds : public Loader {
  using Fragment = typename Of::Fragment;
  using Loader::inSmem;
  using Loader::smemOf;

 public:
  using Inputs = typename Fragment::Inputs;
  static constexpr int kReads = Fragment::kReads;
  static constexpr bool kHasScales = false;

  // `first` is the lane's first element of the tile.
  GEMMTUNE_INLINE ThroughLds(const KernelArguments& arguments, const OperandTile& tile,
                             unsigned thread, RowAndK first)
      : Loader(arguments, tile, thread), source_(arguments) {
    if constexpr (Of::Side::kTransposesReads) {
      const unsigned lane = thread % 16;
      const unsigned piece = lane * Fragment::kWidth;
      first = {first.row - static_cast<int>(lane - piece % 16), first.k + int(piece / 16)};
    }
    readOffset_ = opaque(inSmem(Loader::swizzled(first)));
  }

  GEMMTUNE_INLINE void read(int index, int step, int buffer) {
    // The lane's K and the read's have no bit in common, so that XOR adds them within a swizzle.
    const RowAndK place = Fragment::placeOf(index, step);
    const auto* const from = Of::Smem::kSwizzled
                                 ? smemOf(buffer) + (readOffset_ ^ place.k) + inSmem({place.row, 0})
                                 : smemOf(buffer) + readOffset_ + inSmem(place);
    if constexpr (Of::Side::kTransposesReads) {
      fragment_.reads[index] = readTransposed(from);
    } else if constexpr (sizeof(*from) == 1 && Fragment::kWidth >= 4) {
      // The compiler would take apart a vector of bytes that goes straight to the instruction.
      const auto words = loadWords<Fragment::kWidth / 4>(reinterpret_cast<const unsigned*>(from));
      __builtin_memcpy(&fragment_.reads[index], &words, sizeof words);
    } else {
      fragment_.reads[index] = loadWords<Fragment::kWidth>(from);
    }
  }

  GEMMTUNE_INLINE Inputs inputs(int /*step*/) const { return fragment_.inputs(source_); }

  GEMMTUNE_INLINE Inputs guardedInputs(int step, int /*depth*/) {
    GEMMTUNE_UNROLL
    for (int index = 0; index < kReads; ++index) read(index, step, 0);
    return inputs(step);
  }

 private:
  Operand<Problem, typename Of::Traits> source_;
  int readOffset_;
  Fragment fragment_;
};

template <typename Problem, typename Config, typename Of>
using GlobalOperandOf =
    GlobalOperand<Problem, typename Of::Traits, typename Of::Side, Of::Smem::kTile, Config::kTileK>;

template <typename Problem, typename Config, typename Of>
class CopiedToLds : public LdsTile<Of> {
  using Side = typename Of::Side;
  using Smem = typename Of::Smem;
  using Fragment = typename Of::Fragment;
  using T = typename Fragment::Stored;
  static constexpr int kWidth = Smem::kLoadWidth;
  static constexpr int kWave = Config::Instruction::kWave;
  static constexpr int kVectorsPerLine = (Smem::kIsKMajor ? Config::kTileK : Smem::kTile) / kWidth;
  static constexpr int kLines = Smem::kIsKMajor ? Smem::kTile : Config::kTileK;
  static constexpr int kVectors = kVectorsPerLine * kLines;
  // Side::kLoaders threads load a rectangle that is Side::kRun vectors wide, and a thread's copies
  // lie a fixed distance apart. If no rectangle tiles their lines, kRun is 0.
  static constexpr bool kRegular = Side::kRun > 0;
  static constexpr int kOwnLines = kLines * Side::kLoaders / Config::kThreads;

 public:
  using LdsTile<Of>::inSmem;
  using LdsTile<Of>::smemOf;
  using LdsTile<Of>::swizzled;
  static constexpr int kPath = Side::kPath;
  static constexpr int kCopies = (kVectors + Config::kThreads - 1) / Config::kThreads;

  GEMMTUNE_INLINE CopiedToLds(const KernelArguments& arguments, const OperandTile& tile,
                              unsigned thread)
      : global_(arguments, tile), thread_(thread) {}

  GEMMTUNE_INLINE int wholeTiles(Index k) const {
    if (kPath == kDirectToLds && !global_.isAlignedToWords()) return 0;
    return global_.template wholeTiles<kWidth>(k);
  }

  GEMMTUNE_INLINE void start(KTiles tiles) {
    tiles_ = tiles;
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      const RowAndK own = ownPlaceOf(copy);
      // A load to LDS cannot scatter, so each thread fetches what belongs at its place.
      offsets_[copy] =
          global_.template offsetOf<kWidth>(swizzled({own.row + fixedPlaceOf(copy).row, own.k}));
      // A load to LDS is told only where its first lane's vector goes.
      smemOffsets_[copy] = kRegular && copy > 0    ? smemOffsets_[0]
                           : kPath == kDirectToLds ? uniform(inSmem(own))
                                                   : inSmem(own);
    }
  }

  GEMMTUNE_INLINE void nextTile() { global_.advance(tiles_); }

  GEMMTUNE_INLINE void load(int copy, [[maybe_unused]] int buffer) {
    if constexpr (kPath == kDirectToLds) {
      global_.template loadToLds<kWidth>(buffer + Of::kSmemStart + targetOf(copy) * sizeof(T),
                                         offsets_[copy], fixedPlaceOf(copy).k);
    } else {
      staged_[copy] = global_.template load<kWidth>(offsets_[copy], fixedPlaceOf(copy).k);
    }
  }

  GEMMTUNE_INLINE void write(int copy, int buffer) const {
    put(smemOf(buffer) + targetOf(copy), staged_[copy]);
  }

  // Copies a K tile into the first buffer, with zeros from `depth` on.
  GEMMTUNE_INLINE void copyGuarded(int tileK, int depth) {
    constexpr int kTogether = minOf(kCopies, 8);
    global_.seek(tileK);
    GEMMTUNE_NO_UNROLL
    for (int first = 0; first < kCopies; first += kTogether) {
      Packed<Vector<T, kWidth>> vectors[kTogether];
      GEMMTUNE_UNROLL
      for (int i = 0; i < kTogether; ++i) {
        vectors[i] = global_.template loadIfInside<kWidth>(placeInOrder(first + i), depth);
      }
      GEMMTUNE_UNROLL
      for (int i = 0; i < kTogether; ++i) putGuarded(placeInOrder(first + i), vectors[i], depth);
    }
    // The vectors that straddle the end of their lines go by elements.
    const int length = global_.lengthOf(depth);
    if (length % kWidth == 0) return;
    GEMMTUNE_NO_UNROLL
    for (unsigned index = thread_; index < kLines * kWidth; index += Config::kThreads) {
      const int line = index / kWidth, position = length / kWidth * kWidth + index % kWidth;
      const RowAndK place = Smem::kIsKMajor ? RowAndK{line, position} : RowAndK{position, line};
      smemOf(0)[inSmem(swizzled(place))] = global_.template loadIfInside<1>(place, depth).at[0];
    }
  }

 private:
  static GEMMTUNE_INLINE constexpr RowAndK placeOf(int line, int vector) {
    return Smem::kIsKMajor ? RowAndK{line, vector * kWidth} : RowAndK{vector * kWidth, line};
  }

  // Threads take the vectors in turn. Those that are left without one repeat the last.
  GEMMTUNE_INLINE RowAndK placeInOrder(int copy) const {
    const unsigned index = minOf<unsigned>(thread_ + copy * Config::kThreads, kVectors - 1);
    return placeOf(index / kVectorsPerLine, index % kVectorsPerLine);
  }

  // A copy is at the sum of a place of the thread's own, and one that is the same for all threads.
  GEMMTUNE_INLINE RowAndK ownPlaceOf([[maybe_unused]] int copy) const {
    if constexpr (kRegular) {
      const unsigned loader = thread_ % Side::kLoaders;
      return placeOf(thread_ / Side::kLoaders * kOwnLines + loader / Side::kRun,
                     loader % Side::kRun);
    } else {
      return placeInOrder(copy);
    }
  }

  static GEMMTUNE_INLINE constexpr RowAndK fixedPlaceOf([[maybe_unused]] int copy) {
    if constexpr (kRegular) {
      constexpr int kRuns = kVectorsPerLine / Side::kRun;
      return placeOf(copy / kRuns * (Side::kLoaders / Side::kRun), copy % kRuns * Side::kRun);
    } else {
      return {0, 0};
    }
  }

  GEMMTUNE_INLINE int targetOf(int copy) const {
    return smemOffsets_[copy] + inSmem(fixedPlaceOf(copy));
  }

  static GEMMTUNE_INLINE void put(T* to, Vector<T, kWidth> values) {
    if constexpr (Smem::kIsKMajor == Smem::kIsKMajorInSmem) {
      storeVector(to, values);
    } else {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) to[inSmem({0, i})] = values.at[i];
    }
  }

  GEMMTUNE_INLINE void putGuarded(RowAndK place, Vector<T, kWidth> values, int depth) const {
    const int position = Smem::kIsKMajor ? place.k : place.row;
    const int length = global_.lengthOf(depth);
    if (position >= length || position + kWidth <= length)
      put(smemOf(0) + inSmem(swizzled(place)), values);
  }

  GlobalOperandOf<Problem, Config, Of> global_;
  unsigned thread_;
  KTiles tiles_;
  unsigned offsets_[kCopies];
  int smemOffsets_[kCopies];
  Packed<Vector<T, kWidth>> staged_[kCopies];
};

// Each wave loads its own fragments for a whole K tile, and refills each step's once it is used.
template <typename Problem, typename Config, typename Of>
class DirectToVgpr {
  using Fragment = typename Of::Fragment;
  static constexpr int kWidth = Fragment::kWidth;

 public:
  static constexpr int kPath = kDirectToVgpr;
  static constexpr int kCopies = 0, kReads = 0;
  static constexpr bool kHasScales = false;
  using Inputs = typename Fragment::Inputs;

  GEMMTUNE_INLINE DirectToVgpr(const KernelArguments& arguments, const OperandTile& tile,
                               unsigned /*thread*/, RowAndK first)
      : global_(arguments, tile), source_(arguments), first_(first) {}

  GEMMTUNE_INLINE int wholeTiles(Index k) const { return global_.template wholeTiles<kWidth>(k); }
  GEMMTUNE_INLINE void start(KTiles tiles) { tiles_ = tiles; }
  GEMMTUNE_INLINE void nextTile() { global_.advance(tiles_); }

  GEMMTUNE_INLINE void refill(int step) {
    GEMMTUNE_UNROLL
    for (int index = 0; index < Fragment::kReads; ++index) {
      const RowAndK place = Fragment::placeOf(index, step);
      fragments_[step].reads[index] = global_.template load<kWidth>(
          global_.template offsetOf<kWidth>({first_.row + place.row, first_.k}), place.k);
    }
  }

  GEMMTUNE_INLINE Inputs inputs(int step) const { return fragments_[step].inputs(source_); }

  GEMMTUNE_INLINE void copyGuarded(int tileK, int /*depth*/) { global_.seek(tileK); }

  GEMMTUNE_INLINE Inputs guardedInputs(int step, int depth) const {
    Fragment fragment;
    GEMMTUNE_UNROLL
    for (int index = 0; index < Fragment::kReads; ++index) {
      const RowAndK fixed = Fragment::placeOf(index, step);
      const RowAndK place{first_.row + fixed.row, first_.k + fixed.k};
      fragment.reads[index] = global_.lengthOf(depth) % kWidth != 0
                                  ? global_.template gather<kWidth>(place, depth)
                                  : global_.template loadIfInside<kWidth>(place, depth);
    }
    return fragment.inputs(source_);
  }

 private:
  GlobalOperandOf<Problem, Config, Of> global_;
  Operand<Problem, typename Of::Traits> source_;
  RowAndK first_;
  KTiles tiles_;
  Fragment fragments_[Config::kSteps];
};

template <typename Problem, typename Config, typename Of>
using OperandPath = Conditional<Of::Side::kPath == kDirectToVgpr, DirectToVgpr<Problem, Config, Of>,
                                ThroughLds<Problem, Of, CopiedToLds<Problem, Config, Of>>>;

}  // namespace gemmtune
