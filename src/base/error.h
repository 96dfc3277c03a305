#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace gemmtune {

// Something could not be done. The message names the cause, for a user.
class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

// The user's file or command line is at fault.
class InputError : public Error {
 public:
  using Error::Error;
};

// A device has too little memory for what was asked.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace gemmtune
