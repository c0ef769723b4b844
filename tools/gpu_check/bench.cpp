// Checks and times one model's case, and prints a row of a table. With WITH_CUDNN, cuDNN's fp16 and
// int8 convolutions of the same shapes take turns with it. It leaves profile.json in the case.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>

#include "subject.h"
#ifdef WITH_CUDNN
#include "cudnn_layers.h"
#endif

namespace quantc::kernels::cuda {
namespace {

using Work = std::function<void()>;

/// Until the device has finished.
double milliseconds_of(const Work& work, int runs, cudaStream_t stream) {
  work();
  check(cudaStreamSynchronize(stream));
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < runs; ++i) work();
  check(cudaStreamSynchronize(stream));
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return time.count() / runs;
}

std::vector<double> medians_in_turns(const std::vector<Work>& works, int runs,
                                     cudaStream_t stream) {
  constexpr int kRounds = 11;
  std::vector<std::vector<double>> times(works.size());
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < works.size(); ++i)
      times[i].push_back(milliseconds_of(works[i], runs, stream));
  }
  std::vector<double> medians;
  for (std::vector<double>& own : times) {
    std::sort(own.begin(), own.end());
    medians.push_back(own[kRounds / 2]);
  }
  return medians;
}

/// Returns the exit status.
int race(const std::filesystem::path& folder) {
  const Stream owner = new_stream();
  cudaStream_t stream = owner.get();
  Subject subject(folder, stream);
  std::vector<Work> works{[&] { subject.enqueue(); }};
#ifdef WITH_CUDNN
  CudnnLayers layers(read_layers(folder), stream);
  const Graph graphs[] = {layers.graph(false), layers.graph(true)};
  for (const Graph& graph : graphs)
    works.emplace_back([&] { check(cudaGraphLaunch(graph.get(), stream)); });
#endif
  const std::vector<double> times = medians_in_turns(works, subject.batch() == 1 ? 50 : 10, stream);
  const double with_copies = medians_in_turns({[&] { subject.run(); }}, 2, stream)[0];
  const runner::Difference difference = subject.difference();
  std::printf("| %s | %zu | %.2g | %.3f | %.0f | %.3f |", folder.filename().c_str(),
              difference.different(), difference.error(), times[0],
              1e3 * static_cast<double>(subject.batch()) / times[0], with_copies);
  for (size_t i = 1; i < times.size(); ++i)
    std::printf(" %.3f | %.2fx |", times[i], times[i] / times[0]);
  std::printf("\n");
  std::ofstream(folder / "profile.json") << subject.profile();
  return subject.passes() ? 0 : 4;
}

}  // namespace
}  // namespace quantc::kernels::cuda

int main(int argc, char** argv) {
  return quantc::kernels::cuda::status_of([&] {
    if (argc != 2) throw std::runtime_error("usage: bench CASE");
    return quantc::kernels::cuda::race(argv[1]);
  });
}
