#include "fuzz/targets.h"

#include "testing/environment.h"

namespace quantc::testing {
namespace {

/// Keeps the targets working between runs of tools/fuzz.
TEST(FuzzTargets, AcceptTheirSeedsAndSurviveCutsOfThem) {
  for (const FuzzTarget& target : fuzz_targets()) {
    SCOPED_TRACE(target.name);
    EXPECT_FALSE(accepts(target, ""));
    for (const std::string& seed : target.seeds()) {
      EXPECT_TRUE(accepts(target, seed)) << seed;
      for (size_t size = 1; size < seed.size(); size += 1 + size / 4)
        accepts(target, seed.substr(0, size));
    }
  }
}

}  // namespace
}  // namespace quantc::testing
