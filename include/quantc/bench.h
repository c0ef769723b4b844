#pragma once

#include "quantc/options.h"
#include "quantc/profile.h"
#include "quantc/summary.h"

namespace quantc {

struct BenchOptions {
  std::vector<std::filesystem::path> models;  ///< The first is the baseline.
  int runs = 50;
  int warmup = 5;
  InputOptions input;
  EngineOptions engine;
  bool profile = false;
};

struct Timing {
  std::filesystem::path path;
  EngineInfo engine;
  double median_ms = 0;
  double p90_ms = 0;
  double min_ms = 0;
  double speedup = 1;                   ///< The baseline's median over this one.
  std::optional<Profile> profile = {};  ///< If asked for, and the engine is native.
};

struct BenchResult {
  int threads = 0;
  int runs = 0;
  std::vector<Timing> models;
};

/// Times the models on random inputs. They take turns, so that a drift in speed touches all alike.
BenchResult bench(const BenchOptions& options);

std::string to_text(const BenchResult& result);
std::string to_json(const BenchResult& result);

}  // namespace quantc
