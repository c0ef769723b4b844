#include "flags.h"

#include <CLI/CLI.hpp>

#include <charconv>

#include "command.h"
#include "quantc/quantc.h"

namespace quantc::cli {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

/// Lets `--mean 0.5 0.5 0.5` mean `--mean=0.5,0.5,0.5` without swallowing a file name after it.
std::vector<std::string> join_number_lists(const std::vector<std::string>& arguments) {
  std::vector<std::string> joined;
  char separator = 0;
  for (const std::string& argument : arguments) {
    if (separator != 0 && parse<double>(argument)) {
      joined.back() += std::exchange(separator, ',') + argument;
      continue;
    }
    separator = argument == "--mean" || argument == "--std" || argument == "--crop" ? '=' : '\0';
    joined.push_back(argument);
  }
  return joined;
}

void declare_common_flags(Flags& flags, Invocation& invocation) {
  flags.heading("Everywhere");
  flags.each_value(
      "--threads", "N", "Threads to use (default: all usable cores)",
      [](const std::string& value) { set_threads(Flags::to_number<int>("--threads", value)); });
  flags.on_switch("--json", "Print the result as one JSON object", [&] { invocation.json = true; });
  flags.on_switch("-v,--verbose", "Log more", [] { set_log_level(LogLevel::kDebug); });
  flags.on_switch("-q,--quiet", "Log only errors", [] { set_log_level(LogLevel::kError); });
}

}  // namespace

template <class Number>
Number Flags::to_number(const std::string& flag, const std::string& text) {
  if constexpr (std::is_floating_point_v<Number>) {
    const size_t slash = text.find('/');
    const auto above = parse<Number>(std::string_view(text).substr(0, slash));
    const auto below =
        slash == std::string::npos ? 1 : parse<Number>(std::string_view(text).substr(slash + 1));
    if (above && below) return *above / *below;
  } else if (const auto number = parse<Number>(text)) {
    return *number;
  }
  throw Error(ErrorKind::kUsage, flag + " takes " +
                                     (std::is_integral_v<Number> ? "whole numbers" : "numbers") +
                                     ", not '" + text + "'");
}
template int Flags::to_number<int>(const std::string&, const std::string&);
template int64_t Flags::to_number<int64_t>(const std::string&, const std::string&);
template uint64_t Flags::to_number<uint64_t>(const std::string&, const std::string&);
template double Flags::to_number<double>(const std::string&, const std::string&);

void Flags::each_value(const std::string& name, const std::string& kind, const std::string& help,
                       const std::function<void(const std::string&)>& take, bool many, Need need) {
  const auto take_all = [name, take](const CLI::results_t& values) {
    for (const std::string& value : values) {
      // An unset shell variable must not silently mean the default.
      if (value.empty()) throw Error(ErrorKind::kUsage, name + " cannot be empty");
      take(value);
    }
    return true;
  };
  CLI::Option* option =
      command_.add_option(name, take_all, help)->type_name(kind)->required(need == Need::kRequired);
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (many) option->expected(1, -1)->allow_extra_args();
  if (name.starts_with('-')) option->group(heading_);
}

void Flags::on_switch(const std::string& name, const std::string& help,
                      const std::function<void()>& take) {
  command_.add_flag_callback(name, take, help)->group(heading_);
}

Invocation parse_command_line(const std::vector<Command>& commands,
                              const std::vector<std::string>& arguments) {
  CLI::App app("quantc: a post-training int8 quantization compiler for ONNX models", "quantc");
  app.set_version_flag("--version", "quantc " + std::string(version()));
  app.require_subcommand(0, 1);
  Invocation invocation;
  Flags common(app, arguments);
  declare_common_flags(common, invocation);
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    subcommand.footer(std::string("Example: ") + command.example);
    Flags flags(subcommand, arguments);
    subcommand.callback(
        [&invocation, action = command.declare(flags)] { invocation.action = action; });
    declare_common_flags(flags, invocation);
  }
  const auto advice = [&] {
    return "; see `quantc " +
           (app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ") +
           "--help`";
  };
  try {
    std::vector<std::string> reversed = join_number_lists(arguments);
    std::ranges::reverse(reversed);
    app.parse(reversed);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return {};
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::kUsage, error.what() + advice());
  }
  if (!invocation.action) throw Error(ErrorKind::kUsage, "give a command" + advice());
  return invocation;
}

}  // namespace quantc::cli
