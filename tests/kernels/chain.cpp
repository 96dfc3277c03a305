#include "kernels/chain.h"

#include <array>

#include "support/catch.h"
#include "support/matrix.h"

namespace gemmtune::test {
namespace {

// Every floating-point type of 16 bits or more holds it exactly.
double firstValueAt(Spot spot) {
  return static_cast<double>((3 * spot.row + 7 * spot.column) % 251);
}

// Where the element that the calls leave at `spot` started.
Spot originOf(Spot spot, const ProblemType& type, int64_t side, int calls) {
  for (int call = 0; call < calls; ++call) {
    spot.row = (spot.row + 1) % side;
    if (type.b.transposed) std::swap(spot.row, spot.column);
  }
  return spot;
}

}  // namespace

bool canChain(const ProblemType& type) {
  return type.b.stored == type.output && bytesOf(type.output) > 1 && !type.hasEpilogue() &&
         type.grouping != Grouping::PointerBatch;
}

void expectChainedResult(const Platform& platform, const ProblemType& type, const Gemm& gemm,
                         int64_t side, int calls) {
  Call call{.shape = denseShape(type, side, side, 1, side), .stream = platform.device().stream()};
  const auto square = [&] {
    return Matrix(platform, type.output, layoutOf(Operand::D, type, call.shape), {});
  };
  Matrix rotation(platform, type.a.stored, layoutOf(Operand::A, type, call.shape), {});
  rotation.forEach([&](Spot spot) {
    const int64_t ahead = type.a.transposed ? spot.row - spot.column : spot.column - spot.row;
    rotation.set(spot, (ahead + side) % side == 1 ? 1 : 0);
  });
  Matrix first = square();
  first.forEach([&](Spot spot) { first.set(spot, firstValueAt(spot)); });
  std::array links{square(), square()};
  for (Matrix* matrix : {&rotation, &first, &links.front(), &links.back()}) matrix->upload();

  call.a = rotation.address();
  call.workspaceBytes = gemm.workspaceBytes(call);
  const Memory workspace = platform.device().allocate(call.workspaceBytes + 1);
  call.workspace = workspace.get();
  // Replayed launches follow each other closely enough to overlap.
  platform.device().record([&] {
    for (int turn = 0; turn < calls; ++turn) {
      call.b = (turn == 0 ? first : links[turn % 2]).address();
      call.d = links[1 - turn % 2].address();
      gemm.run(call);
    }
  })();

  Matrix& last = links[calls % 2];
  last.download();
  int64_t wrong = 0;
  last.forEach([&](Spot spot) {
    if (last.at(spot) != firstValueAt(originOf(spot, type, side, calls))) ++wrong;
  });
  CAPTURE(side);
  CHECK(wrong == 0);
}

}  // namespace gemmtune::test
