#pragma once

#include <chrono>
#include <memory>
#include <utility>

#include "kernels/runner/flags.h"
#include "kernels/runner/report.h"

// A program that checks and times one model through its C interface, where quantc is not installed.

namespace QUANTC_KERNELS::runner {

template <class Context, class Options>
struct Library {
  int (*create)(const Options*, Context**);
  int (*reshape)(Context*, const int64_t* const*);
  int (*output_shape)(const Context*, int32_t, int64_t*);
  int (*run)(Context*, const void* const*, void* const*);
  int (*profile)(Context*, const void* const*, void* const*, int, const char**);
  void (*destroy)(Context*);
  const char* (*error)(int);
  const char* (*variant)();  ///< The target that runs here.

  void expect_success(int status) const {
    if (status != 0) throw std::runtime_error(error(status));
  }
};

template <class Context, class Options>
Report check_and_time(const Library<Context, Options>& library, const Checks& checks,
                      const Flags& flags) {
  Options options{};
  options.size = sizeof options;
  options.threads = granted_threads(flags.threads);
  options.device = flags.device;
  Context* created = nullptr;
  library.expect_success(library.create(&options, &created));
  const std::unique_ptr<Context, void (*)(Context*)> context(created, library.destroy);

  Report report{checks, library.variant(), options.threads};
  for (const Port& port : checks.outputs) report.outputs.emplace_back(port);
  std::vector<std::vector<std::byte>> results(checks.outputs.size());
  std::vector<void*> outputs(results.size());
  std::vector<const void*> inputs;
  const auto run = [&] {
    library.expect_success(library.run(context.get(), inputs.data(), outputs.data()));
  };
  const std::byte* stored = checks.tensors;
  for (const auto& shapes : checks.shapes) {
    std::vector<const int64_t*> input_shapes;
    inputs.clear();
    for (const Port& port : checks.inputs) {
      input_shapes.push_back(shapes[inputs.size()].data());
      inputs.push_back(std::exchange(stored, stored + port.bytes(shapes[inputs.size()])));
    }
    library.expect_success(library.reshape(context.get(), input_shapes.data()));
    const auto present_bytes = [&](size_t i) {
      Shape shape = shapes[inputs.size() + i];
      library.expect_success(
          library.output_shape(context.get(), static_cast<int32_t>(i), shape.data()));
      return checks.outputs[i].bytes(shape);
    };
    for (size_t i = 0; i < results.size(); ++i) {
      results[i].resize(present_bytes(i) + 1);  // never null
      outputs[i] = results[i].data();
    }
    run();
    for (size_t i = 0; i < results.size(); ++i) {
      const size_t bytes = checks.outputs[i].bytes(shapes[inputs.size() + i]);
      report.outputs[i].add({results[i].data(), present_bytes(i)},
                            {std::exchange(stored, stored + bytes), bytes}, checks.exact);
    }
  }
  for (int i = 0; i < flags.runs; ++i) {
    const auto start = std::chrono::steady_clock::now();
    run();
    report.milliseconds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::ranges::sort(report.milliseconds);
  if (flags.profile) {
    const char* json = nullptr;
    library.expect_success(
        library.profile(context.get(), inputs.data(), outputs.data(), flags.runs, &json));
    report.profile = json;
  }
  return report;
}

/// Returns the exit status, which means what quantc's does.
template <class Context, class Options>
int run_main(const Library<Context, Options>& library, const Checks& checks,
             const std::vector<std::string_view>& words) {
  enum ExitStatus { kPassed = 0, kSystemFailed = 1, kWrongUsage = 2, kResultsDiffer = 4 };
  try {
    const Flags flags = parse_flags(words);
    if (flags.help) {
      std::fputs(kHelp, stdout);
      return kPassed;
    }
    const Report report = check_and_time(library, checks, flags);
    flags.json ? print_json(report) : print_text(report);
    if (std::fflush(stdout) != 0) throw std::runtime_error("the report could not be written");
    return report.passed() ? kPassed : kResultsDiffer;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? kWrongUsage
                                                                         : kSystemFailed;
  }
}

}  // namespace QUANTC_KERNELS::runner
