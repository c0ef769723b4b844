#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>

#include "support/terminal.h"

namespace quantc::inline support {
namespace {

struct LevelStyle {
  spdlog::level::level_enum level;
  const char* prefix;
  int colour = 0;
};

LevelStyle style_of(LogLevel level) {
  constexpr std::array<LevelStyle, 4> kStyles{{{spdlog::level::debug, ""},
                                               {spdlog::level::info, ""},
                                               {spdlog::level::warn, "warning: ", 33},
                                               {spdlog::level::err, "error: ", 31}}};
  return kStyles.at(static_cast<size_t>(level));
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("quantc", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(line_wiper() + "%v");
    return made;
  }();
  return instance;
}

}  // namespace

bool log_enabled(LogLevel level) { return logger().should_log(style_of(level).level); }

void log_line(LogLevel level, std::string_view text) {
  const LevelStyle style = style_of(level);
  const bool is_coloured = style.colour != 0 && takes_escapes();
  logger().log(style.level,
               is_coloured ? fmt::format("\033[1;{}m{}\033[0m{}", style.colour, style.prefix, text)
                           : fmt::format("{}{}", style.prefix, text));
}

}  // namespace quantc::inline support

void quantc::set_log_level(LogLevel level) { logger().set_level(style_of(level).level); }

void quantc::log_error(std::string_view message) { log_line(LogLevel::kError, message); }
