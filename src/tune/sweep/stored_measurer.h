#pragma once

#include <functional>
#include <string>
#include <vector>

#include "measure/worker_client.h"
#include "store/results.h"
#include "tune/search/race.h"
#include "tune/sweep/candidate_kernels.h"

namespace gemmtune {

// Answers from the store where it can, and stores whatever it has to measure. A search that is
// run again therefore takes the same path, and goes on where it stopped.
class StoredMeasurer : public Measurer {
 public:
  // The listener hears of each answer: its case, about how many launches it stands for, and whether
  // it had to be measured.
  using Listener = std::function<void(const Case&, size_t launches, bool measured)>;

  StoredMeasurer(WorkerClient& worker, Results& results, CandidateKernels& kernels,
                 TimingDemands demands, Listener listener);

  std::vector<Measurement> time(const CandidateIds& candidates, const Case& subject,
                                Effort effort) override;
  Measurement check(size_t candidate, const Case& subject, CheckInputs inputs) override;
  Measurement checkEdges(size_t candidate, const ProblemType& type) override;
  void prepare(const CandidateIds& candidates) override { kernels_.expect(candidates); }
  void withdraw(const CandidateIds& candidates) override { kernels_.withdraw(candidates); }
  ScreeningTimes screened(const Case& subject) override;
  void noteScaled(size_t candidate, const Case& subject, const Measurement& time) override;

  // Returns the candidates that the store knows to be wrong, or to crash, in a check or a screen at
  // any size.
  Failures knownFailures();

 private:
  const std::string& keyOf(const Case& subject);
  // Says whether a stored failure is of the binaries that the candidate compiles to today.
  bool stands(size_t candidate, const std::string& key, const Case& subject,
              const std::string& stage);
  Measurement timeRoughly(size_t candidate, const Case& subject, Effort effort);
  std::vector<Measurement> timeCarefully(const CandidateIds& candidates, const Case& subject,
                                         Effort effort);
  // Returns the stored measurements if all the candidates have one. Otherwise it measures and
  // stores them all together.
  std::vector<Measurement> recall(const CandidateIds& candidates, const Case& subject,
                                  const std::string& stage, size_t launchesEach,
                                  const std::function<std::vector<Measurement>()>& measure);

  WorkerClient& worker_;
  Results& results_;
  CandidateKernels& kernels_;
  TimingDemands demands_;
  Listener listener_;
  std::string encodedCase_, caseKey_;
};

}  // namespace gemmtune
