// Which tile of D, and which slices of K, a group works on.
#pragma once

#include "kernels/source/basics.h"

namespace gemmtune {

struct TileWork {
  unsigned tileM, tileN, batch, split;
  // The split's slices are [begin, end). It starts at `start` and wraps round.
  int begin, start, end;
};

// Tiles are taken across a band, `width` tiles wide, before moving along it. Groups that run
// together then share rows and columns in the cache.
GEMMTUNE_INLINE void placeInBand(unsigned tile, unsigned width, unsigned tilesAlong,
                                 unsigned tilesAcross, unsigned& along, unsigned& across) {
  width = lesser(width, tilesAcross);
  const unsigned firstAcross = tile / (width * tilesAlong) * width;
  const unsigned inBand = tile - firstAcross * tilesAlong;
  const unsigned bandWidth = lesser(width, tilesAcross - firstAcross);
  along = inBand / bandWidth;
  across = firstAcross + inBand % bandWidth;
}

template <int TileM, int TileN, int Depth>
GEMMTUNE_INLINE TileWork workOf(const KernelArguments& arguments, unsigned group) {
  const auto tilesM = static_cast<unsigned>(ceilDiv<Index>(arguments.m, TileM));
  const auto tilesN = static_cast<unsigned>(ceilDiv<Index>(arguments.n, TileN));
  const unsigned tile = group % (tilesM * tilesN);
  const unsigned layer = group / (tilesM * tilesN);
  const unsigned splits = arguments.splits;

  TileWork work;
  work.split = layer % splits;
  work.batch = layer / splits;
  if (arguments.tileBand > 0) {
    placeInBand(tile, arguments.tileBand, tilesM, tilesN, work.tileM, work.tileN);
  } else {
    placeInBand(tile, -arguments.tileBand, tilesN, tilesM, work.tileN, work.tileM);
  }

  const auto slices = static_cast<unsigned>(ceilDiv<Index>(arguments.k, Depth));
  const unsigned share = slices / splits;
  const unsigned longerSplits = slices % splits;
  work.begin = work.split * share + lesser(work.split, longerSplits);
  work.end = work.begin + share + (work.split < longerSplits ? 1 : 0);

  const int mapping = arguments.staggerMapping;
  const unsigned id = mapping == 0   ? work.tileM
                      : mapping == 1 ? work.tileN
                      : mapping == 2 ? work.batch
                                     : group;
  work.start = work.begin + id % arguments.staggerCount * arguments.staggerSlices;
  return work;
}

}  // namespace gemmtune
