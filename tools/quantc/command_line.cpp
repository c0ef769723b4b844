// The only file that includes CLI11, which is slow to compile.

#include <CLI/CLI.hpp>

#include <utility>

#include "command.h"
#include "config.h"
#include "manuals.h"
#include "quantc/quantc.h"

namespace quantc::cli {
namespace {

/// Lets `--mean 0.5 0.5 0.5` mean `--mean=0.5,0.5,0.5` without swallowing a file name after it.
std::vector<std::string> join_number_lists(const std::vector<std::string>& arguments) {
  std::vector<std::string> joined;
  char separator = 0;
  for (const std::string& argument : arguments) {
    if (separator != 0 && is_number(argument)) {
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
  flags.each_value("--config", "FILE.toml", "Take flags from this file; the command line wins",
                   [](const std::string& /*read earlier*/) {});
  flags.on_switch("--print-config", "Print the flags given as such a file, and do nothing else",
                  [] {});
  flags.on_switch("-v,--verbose", "Log more", [] { set_log_level(LogLevel::kDebug); });
  flags.on_switch("-q,--quiet", "Log only errors", [] { set_log_level(LogLevel::kError); });
}

/// CLI11 only gathers the values, since a config file may yet add to them.
void add_flag(CLI::App& app, Flag& flag, bool shows_needs) {
  CLI::Option* option = nullptr;
  if (flag.arity == Arity::kNone) {
    option = app.add_flag_callback(
        flag.names, [&flag] { flag.values = {"true"}; }, flag.help);
  } else {
    const auto gather = [&flag](const CLI::results_t& values) {
      flag.values = flag.arity == Arity::kOne ? std::vector{values.back()} : values;
      return true;
    };
    option = app.add_option(flag.names, gather, flag.help)->type_name(flag.kind);
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    option->required(shows_needs && flag.need == Need::kRequired);
    if (flag.arity == Arity::kMany) option->expected(1, -1)->allow_extra_args();
  }
  if (!flag.is_positional()) option->group(flag.heading);
}

std::string advice(const Declared* chosen) {
  return "see `quantc " + (chosen != nullptr ? chosen->command.name + std::string(" ") : "") +
         "--help`";
}

[[noreturn]] void refuse_word(const std::string& word, const Commands& commands,
                              const Declared* chosen) {
  const bool is_flag = word.starts_with('-');
  const std::string name = is_flag ? word.substr(0, word.find('=')) : word;
  std::vector<std::string> known;
  if (chosen == nullptr) {
    for (const Declared& declared : commands) known.emplace_back(declared.command.name);
    known.insert(known.end(), {"--help", "--version"});
  } else if (is_flag) {
    for (const Flag& flag : chosen->flags.all()) {
      if (!flag.is_positional()) known.push_back(flag.name());
    }
  }
  const std::string hint = suggestion(name, known);
  const char* problem = chosen == nullptr ? "there is no command '" : "there is no place for '";
  throw Error(ErrorKind::kUsage, (is_flag ? "there is no option '" : problem) + name + "'" +
                                     (hint.empty() ? "; " + advice(chosen) : hint));
}

/// Returns the command that was named, or null if --help or --version has been answered.
Declared* gather_values(Commands& commands, Flags& leading, const std::vector<std::string>& words) {
  CLI::App app("quantc: a post-training int8 quantization compiler for ONNX models", "quantc");
  app.set_version_flag("--version", "quantc " + std::string(version()));
  app.require_subcommand(0, 1)->allow_extras();
  const bool wants_help = std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0;
  for (Flag& flag : leading.all()) add_flag(app, flag, wants_help);
  for (Declared& declared : commands) {
    CLI::App& subcommand = *app.add_subcommand(declared.command.name, declared.command.summary);
    subcommand.footer(std::string("Example: ") + declared.command.example);
    for (Flag& flag : declared.flags.all()) add_flag(subcommand, flag, wants_help);
  }
  const auto chosen = [&]() -> Declared* {
    const auto found = std::ranges::find_if(
        commands, [&](const Declared& one) { return app.got_subcommand(one.command.name); });
    return found != commands.end() ? &*found : nullptr;
  };
  try {
    std::vector<std::string> reversed = join_number_lists(words);
    std::ranges::reverse(reversed);
    app.parse(reversed);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::kUsage, error.what() + ("; " + advice(chosen())));
  }
  for (const std::string& word : app.remaining(/*recurse=*/true)) {
    if (word != "--") refuse_word(word, commands, chosen());
  }
  if (chosen() == nullptr) throw Error(ErrorKind::kUsage, "give a command; " + advice(nullptr));
  return chosen();
}

void take_values(const Declared& chosen, bool must_be_complete) {
  for (const Flag& flag : chosen.flags.all()) {
    if (must_be_complete && flag.need == Need::kRequired && flag.values.empty())
      throw Error(ErrorKind::kUsage, flag.name() + " is required; " + advice(&chosen));
    for (const std::string& value : flag.values) {
      // An unset shell variable must not silently mean the default.
      if (value.empty()) throw Error(ErrorKind::kUsage, flag.names + " cannot be empty");
      flag.take(value);
    }
  }
}

}  // namespace

void parse_command_line(const std::vector<Command>& table,
                        const std::vector<std::string>& arguments, Invocation& invocation) {
  Commands& commands = invocation.commands;
  for (const Command& command : table) {
    Declared& declared = commands.emplace_back(Declared{command, Flags(arguments), {}});
    declared.action = command.declare(declared.flags);
    declare_common_flags(declared.flags, invocation);
  }
  add_manual_commands(commands, arguments);
  Flags leading(arguments);  // those that come before the command's name
  declare_common_flags(leading, invocation);
  Declared* chosen = gather_values(commands, leading, arguments);
  if (chosen == nullptr) return;

  Flags& flags = chosen->flags;
  for (const Flag& flag : leading.all()) {
    Flag* own = flags.find(flag.key());
    if (own != nullptr && own->values.empty()) own->values = flag.values;
  }
  const auto is_given = [&](const char* key) {
    return flags.find(key) != nullptr && !flags.find(key)->values.empty();
  };
  if (is_given("config")) apply_config(flags.find("config")->values[0], commands, *chosen);
  if (is_given("config") && flags.config != nullptr)
    *flags.config = flags.find("config")->values[0];
  take_values(*chosen, !is_given("print-config"));
  invocation.action = chosen->action;
  if (is_given("print-config")) invocation.action = [chosen] { return printed_config(*chosen); };
}

}  // namespace quantc::cli
