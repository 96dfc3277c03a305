#include "base/error.h"
#include "measure/bench.h"
#include "measure/replay_peer.h"
#include "optimize/replayer.h"
#include "runtime/shim/call_router.h"

namespace gemmtune {
namespace {

// Launches the kernel that a shim would choose.
class RoutedGemm : public Gemm {
 public:
  RoutedGemm(OpenLibrary& library, const Routing& routing, const ProblemKey& problemKey)
      : library_(library), routing_(routing), problemKey_(problemKey) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return routing_.workspaceBytes; }

  void run(const Call& call) const override {
    Translation translation{problemKey_, call};
    library_.run(*routing_.kernelTable, routing_.solution, translation);
  }

 private:
  OpenLibrary& library_;
  Routing routing_;
  ProblemKey problemKey_;
};

class GpuReplayer : public Replayer {
 public:
  explicit GpuReplayer(const ReplaySetup& setup)
      : device_(openDevice(setup.device)),
        probes_(*device_, setup.probes),
        bench_(*device_, setup.probes),
        router_(std::make_unique<OpenLibrary>(setup.library, OpenOptions{setup.device}),
                device_->info(), Serve::Wins) {}

  Judgement judgeCall(const ProgramCall& call) override {
    bench_.forget();
    gemms_.clear();
    peer_.reset();
    recorded_ = call.recorded;
    route_ = recorded_.route();
    const Translation translation = translate(recorded_.sample.call);
    const Routing routing = router_.route(translation, kindOf(translation, route_));
    if (routing.kernelTable == nullptr) throw Error("a shim would pass it on ({})", routing.reason);
    peer_ = openReplayPeer(route_, *device_);
    gemms_ = peer_->algorithmsFor(call.subject);
    if (gemms_.empty()) throw Error("{} does not take it", peer_->name());
    runOutsideAGraph(*gemms_.front(), call.subject);
    gemms_.push_back(
        std::make_unique<RoutedGemm>(*router_.library(), routing, translation.problemKey));

    const auto sample = [&](const Gemm& gemm) {
      return bench_.sample(gemm, call.subject, {.betweenKernels = true}, SampleKind::Careful);
    };
    const auto takePair = [&] {
      return SamplePair{sample(*gemms_.front()), sample(*gemms_.back())};
    };
    takePair();
    return judge(takePair, kLeastGpuWin);
  }

 private:
  // A vendor's first call loads its kernels and may allocate, which is forbidden during graph
  // capture.
  void runOutsideAGraph(const Gemm& gemm, const Case& subject) {
    Operands operands(*device_, probes_);
    operands.load(subject, {});
    Call call = operands.call(0);
    call.workspaceBytes = gemm.workspaceBytes(call);
    const Memory workspace = device_->allocate(call.workspaceBytes + 1);
    call.workspace = workspace.get();
    gemm.run(call);
    // Reading a byte back waits for the stream.
    char byte = 0;
    device_->read(&byte, workspace.get(), 1);
  }

  std::unique_ptr<Device> device_;
  Probes probes_;
  Bench bench_;
  CallRouter router_;
  RecordedCall recorded_;
  Route route_;
  std::unique_ptr<Peer> peer_;
  std::vector<std::unique_ptr<Gemm>> gemms_;
};

}  // namespace

std::unique_ptr<Replayer> openGpuReplayer(const ReplaySetup& setup) {
  loadReplayedLibrary(setup.first.route());
  return std::make_unique<GpuReplayer>(setup);
}

}  // namespace gemmtune
