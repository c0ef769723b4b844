#pragma once

#include <string_view>

namespace quantc {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

/// Sets the least level that is written to stderr. Progress bars count as kInfo, the default.
void set_log_level(LogLevel level);

/// Writes an error as the command line does.
void log_error(std::string_view message);

}  // namespace quantc
