// The candidates that each family derives from a size and a device. Each is a whole set of
// parameters, which the family may still reject. There are none for a type that it cannot multiply.
#pragma once

#include <vector>

#include "gemm/device_info.h"
#include "gemm/problem_type.h"
#include "gemm/shape.h"
#include "gemm/solution.h"

namespace gemmtune {

std::vector<Parameters> proposeBlocked(const ProblemType& type, const Shape& shape,
                                       const DeviceInfo& device);

std::vector<Parameters> proposeDot(const ProblemType& type, const Shape& shape,
                                   const DeviceInfo& device);

std::vector<Parameters> proposeAmx(const ProblemType& type, const Shape& shape,
                                   const DeviceInfo& device);

std::vector<Parameters> proposeHopper(const ProblemType& type, const Shape& shape,
                                      const DeviceInfo& device);

std::vector<Parameters> proposeMma(const ProblemType& type, const Shape& shape,
                                   const DeviceInfo& device);

// This also proposes nothing for a size that is too large for the direct family.
std::vector<Parameters> proposeDirect(const ProblemType& type, const Shape& shape,
                                      const DeviceInfo& device);

std::vector<Parameters> proposeMfma(const ProblemType& type, const Shape& shape,
                                    const DeviceInfo& device);

// This also proposes nothing for a type that mma.sync, MFMA or WMMA multiplies, since those are
// faster.
std::vector<Parameters> proposeTiled(const ProblemType& type, const Shape& shape,
                                     const DeviceInfo& device);

}  // namespace gemmtune
