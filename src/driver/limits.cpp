#include "driver/limits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "support/stopwatch.h"
#include "support/threads.h"

namespace quantc::driver {
namespace {

/// Bytes read and written in a millisecond, by all threads, as they copy within so many bytes.
double copying_rate(size_t bytes) {
  constexpr size_t kTimedBytes = size_t{16} << 20;
  constexpr int kTries = 3;
  const auto threads = static_cast<size_t>(thread_count());
  const size_t half = bytes / 2 / threads + 1;
  const size_t turns = kTimedBytes / bytes + 1;
  std::vector<double> rates(threads);
  parallel_for(threads, [&](size_t thread) {
    std::vector<char> memory(2 * half, 1);
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const Stopwatch clock;
      for (size_t turn = 0; turn < turns; ++turn) {
        std::memcpy(&memory[half], memory.data(), half);
        asm volatile("" : : "r"(memory.data()) : "memory");  // so that every copy happens
      }
      rates[thread] =
          std::max(rates[thread], static_cast<double>(2 * half * turns) / (1e3 * clock.seconds()));
    }
  });
  return std::ranges::min(rates) * static_cast<double>(threads);
}

}  // namespace

void add_limits(Profile& profile) {
  constexpr int64_t kLeastBytes = 16 << 10;
  constexpr int64_t kMostBytes = 256 << 20;
  std::map<size_t, double> rates;
  const auto milliseconds = [&](int64_t bytes, int64_t in_use) {
    if (bytes == 0 || profile.target.starts_with("cuda")) return 0.0;
    const size_t size =
        std::bit_floor(static_cast<size_t>(std::clamp(in_use, kLeastBytes, kMostBytes)));
    if (!rates.contains(size)) rates[size] = copying_rate(size);
    return static_cast<double>(bytes) / rates[size];
  };
  // A step's activations may still be in a cache, but its weights only if all of them fit.
  int64_t weights = 0;
  for (const LayerTime& layer : profile.layers) weights += layer.weight_bytes;
  for (LayerTime& layer : profile.layers) {
    layer.limit_ms = std::max(
        static_cast<double>(layer.macs) / profile.peak_gmacs_per_second / 1e6,
        milliseconds(layer.bytes, layer.bytes) + milliseconds(layer.weight_bytes, weights));
  }
}

}  // namespace quantc::driver
