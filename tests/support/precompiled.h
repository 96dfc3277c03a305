// What is parsed once for all the test programs. A test still includes what it uses.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <ranges>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "catch.h"
#include "gemm/case.h"
#include "gemm/device_info.h"
#include "gemm/measurement.h"
#include "gemm/solution.h"
