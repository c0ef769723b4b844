#include <iostream>
#include <new>

#include "command.h"
#include "quantc/error.h"
#include "quantc/log.h"
#include "quantc/signals.h"
#include "quantc/threads.h"

namespace quantc::cli {
namespace {

int run_command_line(const std::vector<std::string>& arguments) {
  set_threads(0);
  clean_up_on_signals();
  Invocation invocation;
  parse_command_line({quantize_command(), compile_command(), run_command(), eval_command(),
                      bench_command(), inspect_command()},
                     arguments, invocation);
  if (!invocation.action) return 0;
  const Outcome outcome = invocation.action();
  if (!(std::cout << (invocation.json ? outcome.json + '\n' : outcome.text) << std::flush))
    throw Error(ErrorKind::kSystem, "cannot write the result to stdout");
  return outcome.status;
}

int report(ErrorKind kind, const char* message) {
  log_error(message);
  return static_cast<int>(kind);
}

}  // namespace
}  // namespace quantc::cli

int main(int argc, char** argv) {
  using quantc::ErrorKind;
  using quantc::cli::report;
  try {
    return quantc::cli::run_command_line({argv + 1, argv + argc});
  } catch (const quantc::Error& error) {
    return report(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return report(ErrorKind::kSystem, "out of memory; try a smaller --batch or --shape");
  } catch (const std::exception& error) {
    return report(ErrorKind::kSystem, error.what());
  }
}
