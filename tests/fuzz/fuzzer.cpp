// libFuzzer's entry points. FUZZ_TARGET names the target, and FUZZ_CORPUS gets its seeds.

#include <cstdlib>

#include "fuzz/targets.h"
#include "quantc/log.h"
#include "quantc/threads.h"
#include "support/choice.h"
#include "testing/environment.h"

namespace {

const quantc::testing::FuzzTarget* chosen_target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace quantc;
  namespace testing = quantc::testing;
  set_log_level(LogLevel::kError);
  set_threads(1);
  const auto targets = testing::fuzz_targets();
  chosen_target =
      &choose(targets, "FUZZ_TARGET", testing::path_from_environment("FUZZ_TARGET").string());
  const fs::path corpus = testing::path_from_environment("FUZZ_CORPUS");
  int number = 0;
  for (const std::string& seed :
       corpus.empty() ? std::vector<std::string>() : chosen_target->seeds())
    write_file(corpus / fmt::format("seed-{}", number++), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  quantc::testing::accepts(*chosen_target, {data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
