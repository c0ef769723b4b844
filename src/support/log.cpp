#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <array>
#include <memory>

namespace quantc {
namespace {

struct LevelStyle {
  spdlog::level::level_enum level;
  const char* prefix;
};

LevelStyle style_of(LogLevel level) {
  constexpr std::array<LevelStyle, 4> kStyles{{{spdlog::level::debug, ""},
                                               {spdlog::level::info, ""},
                                               {spdlog::level::warn, "warning: "},
                                               {spdlog::level::err, "error: "}}};
  return kStyles.at(static_cast<size_t>(level));
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("quantc", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    // On a terminal, first wipe the progress bar that may be on this line.
    made.set_pattern(isatty(STDERR_FILENO) != 0 ? "\r\033[K%v" : "%v");
    return made;
  }();
  return instance;
}

}  // namespace

void set_log_level(LogLevel level) { logger().set_level(style_of(level).level); }

bool log_enabled(LogLevel level) { return logger().should_log(style_of(level).level); }

void log_line(LogLevel level, std::string_view text) {
  const LevelStyle style = style_of(level);
  logger().log(style.level, fmt::format("{}{}", style.prefix, text));
}

}  // namespace quantc
