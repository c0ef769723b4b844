#pragma once

namespace quantc {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

/// Sets the least level that is written to stderr. Progress bars count as kInfo, the default.
void set_log_level(LogLevel level);

}  // namespace quantc
