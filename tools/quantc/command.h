#pragma once

#include <functional>
#include <string>

#include "flags.h"

namespace quantc::cli {

inline constexpr int kGateFailed = 4;

/// A command's result, both ways.
struct Outcome {
  std::string text;
  std::string json;
  int status = 0;

  template <class Result>
  static Outcome of(const Result& result, bool passed = true) {
    return {to_text(result), to_json(result), passed ? 0 : kGateFailed};
  }
};

using Action = std::function<Outcome()>;

struct Command {
  const char* name;
  const char* summary;
  const char* example;
  /// Declares the flags, and returns what to do once they are parsed.
  Action (*declare)(Flags&);
};

// One file each.
Command quantize_command();
Command compile_command();
Command run_command();
Command eval_command();
Command bench_command();
Command inspect_command();

struct Declared {
  Command command;
  Flags flags;
  Action action;
};
using Commands = std::deque<Declared>;

struct Invocation {
  Commands commands;
  Action action;  ///< Empty if --help or --version has done all there is to do.
  bool json = false;
};

/// Also applies the flags that every command takes. Mistakes are thrown as usage errors.
void parse_command_line(const std::vector<Command>& table,
                        const std::vector<std::string>& arguments, Invocation& invocation);

}  // namespace quantc::cli
