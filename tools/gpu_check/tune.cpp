// What `quantc compile --tune` does, on libraries that are already built: in each trial, every
// layer has another of its kernels. It prints a table of the gains, and writes a tuning log.
//
//   tune GPU-NAME LOG.json CASE TRIAL...

#include <algorithm>
#include <cstdio>
#include <map>
#include <regex>

#include "subject.h"

namespace quantc::kernels::cuda {
namespace {

struct Timing {
  std::string kernel;
  double nanoseconds = 0;  ///< Of all layers of one shape.
};
using Timings = std::map<std::string, Timing>;

/// By shape, the least of several profiles.
Timings time_layers(const std::filesystem::path& folder, cudaStream_t stream) {
  constexpr int kRounds = 3;
  Subject subject(folder, stream);
  subject.enqueue();
  subject.run();
  if (!subject.passes()) throw std::runtime_error(folder.string() + " differs from the reference");
  const std::regex layer(R"re("kernel":"([^"]*)","shape":"([^"]*)"[^}]*"ns":(\d+))re");
  Timings least;
  for (int round = 0; round < kRounds; ++round) {
    const std::string profile = subject.profile();
    Timings now;
    for (std::sregex_iterator it(profile.begin(), profile.end(), layer), end; it != end; ++it)
      now[it->str(2)] = {it->str(1), now[it->str(2)].nanoseconds + std::stod(it->str(3))};
    for (const auto& [shape, timing] : now) {
      if (round == 0 || timing.nanoseconds < least[shape].nanoseconds) least[shape] = timing;
    }
  }
  return least;
}

void tune(const std::string& gpu, const char* log_path, std::span<char*> cases) {
  constexpr double kClearGain = 0.97;
  const Stream stream = new_stream();
  const Timings usual = time_layers(cases[0], stream.get());
  Timings best = usual;
  for (const char* trial : cases.subspan(1)) {
    for (const auto& [shape, timing] : time_layers(trial, stream.get())) {
      const Timing& before = usual.at(shape);
      if (timing.kernel != before.kernel &&
          timing.nanoseconds < std::min(best[shape].nanoseconds, kClearGain * before.nanoseconds))
        best[shape] = timing;
    }
  }
  std::printf("| %s | usual kernel | us | best kernel | us |\n", cases[0]);
  std::ofstream log(log_path);
  log << R"({"format": "quantc.tuning", "version": 1, "processors": {)" << std::quoted(gpu)
      << R"(: {"cuda": {)";
  const char* separator = "\n";
  for (const auto& [shape, timing] : best) {
    const Timing& before = usual.at(shape);
    std::printf("| %s | %s | %.1f | %s | %.1f |\n", shape.c_str(), before.kernel.c_str(),
                before.nanoseconds / 1000, timing.kernel.c_str(), timing.nanoseconds / 1000);
    log << std::exchange(separator, ",\n") << std::quoted(shape) << ": "
        << std::quoted(timing.kernel);
  }
  if (!(log << "}}}}\n" << std::flush)) throw std::runtime_error("the log could not be written");
}

}  // namespace
}  // namespace quantc::kernels::cuda

int main(int argc, char** argv) {
  return quantc::kernels::cuda::status_of([&] {
    if (argc < 4) throw std::runtime_error("usage: tune GPU-NAME LOG.json CASE TRIAL...");
    quantc::kernels::cuda::tune(argv[1], argv[2], {argv + 3, argv + argc});
    return 0;
  });
}
