#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>

// What stderr can show.

namespace quantc::inline support {

inline bool is_terminal() { return isatty(STDERR_FILENO) != 0; }

/// Not with NO_COLOR set, or on a dumb terminal.
inline bool takes_escapes() {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* kind = std::getenv("TERM");
  return is_terminal() && (no_colour == nullptr || *no_colour == '\0') &&
         (kind == nullptr || std::string_view(kind) != "dumb");
}

/// Wipes a progress bar from the current line.
inline std::string line_wiper() {
  constexpr size_t kWidestBar = 79;
  if (!is_terminal()) return "";
  return takes_escapes() ? "\r\033[K" : fmt::format("\r{:{}}\r", "", kWidestBar);
}

}  // namespace quantc::inline support
