// Catch2 2 and 3 behind one include.
#pragma once

// An exception in an assertion then fails its whole test case, and the tests compile sooner.
#define CATCH_CONFIG_FAST_COMPILE

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
inline auto containing(const std::string& text) { return Catch::Matchers::ContainsSubstring(text); }
#else
#include <catch2/catch.hpp>
inline auto containing(const std::string& text) { return Catch::Matchers::Contains(text); }
#endif

// Ends a test case that cannot run here. CTest reports it as skipped.
#define SKIP_BECAUSE(reason)       \
  do {                             \
    WARN("SKIPPED: " << (reason)); \
    return;                        \
  } while (false)

// For a description of what went wrong, which is empty if nothing did.
#define CHECK_NO_FAULT(description)                              \
  do {                                                           \
    if (const std::string& what = (description); what.empty()) { \
      SUCCEED();                                                 \
    } else {                                                     \
      FAIL_CHECK(what);                                          \
    }                                                            \
  } while (false)
