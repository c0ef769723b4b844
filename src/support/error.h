#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "quantc/error.h"

namespace quantc::inline support {

template <class... Args>
[[noreturn]] void fail_system(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::kSystem, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::kUsage, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_input(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::kInput, fmt::format(format, std::forward<Args>(args)...));
}

/// A broken invariant: our mistake, not the user's.
template <class... Args>
[[noreturn]] void fail_internal(fmt::format_string<Args...> format, Args&&... args) {
  fail_system("internal error, please report it: {}",
              fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `body`, and puts `subject` (a file, a node) in front of any complaint about the input.
template <class Body>
// NOLINTNEXTLINE(misc-no-recursion): the importer calls it within nested graphs
auto concerning(std::string_view subject, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    fail_input("{}: {}", subject, error.what());
  }
}

}  // namespace quantc::inline support
