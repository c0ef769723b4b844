#include "kernels/runtime/arena.h"

#include "testing/graphs.h"

namespace quantc::testing {
namespace {

using kernels::ArenaPlan;
using kernels::Lifetime;
using kernels::plan_arena;

TEST(ArenaPlan, AChainNeedsTwoBuffers) {
  std::vector<Lifetime> chain;
  for (size_t step = 0; step < 50; ++step) chain.push_back({640, step, step + 1});
  EXPECT_EQ(plan_arena(chain).bytes, 1280);
}

TEST(ArenaPlan, OverwritesOnlyWhatIsLargeEnoughAndNoLongerNeeded) {
  const auto shares = [](const Lifetime& old) {
    const ArenaPlan plan = plan_arena({old, {640, 1, 3, 0}, {64, 2, 2}});
    EXPECT_NE(plan.offsets[2], plan.offsets[1]);
    return plan.offsets[1] == plan.offsets[0];
  };
  EXPECT_TRUE(shares({640, 0, 1}));
  EXPECT_FALSE(shares({640, 0, 2}));
  EXPECT_FALSE(shares({576, 0, 1}));
}

TEST(ArenaPlan, LiveBuffersNeverOverlap) {
  Net dice;
  std::vector<Lifetime> buffers(300);
  for (Lifetime& buffer : buffers) {
    const size_t first = dice.between(0, 100);
    buffer = {static_cast<size_t>(dice.between(0, 5000)), first, first + dice.between(0, 12)};
  }
  std::ranges::sort(buffers, {}, &Lifetime::first);
  const ArenaPlan plan = plan_arena(buffers);
  for (size_t a = 0; a < buffers.size(); ++a) {
    EXPECT_EQ(plan.offsets[a] % 64, 0);
    EXPECT_LE(plan.offsets[a] + buffers[a].bytes, plan.bytes);
    for (size_t b = 0; b < a; ++b) {
      if (buffers[a].last < buffers[b].first || buffers[b].last < buffers[a].first) continue;
      EXPECT_TRUE(plan.offsets[a] + buffers[a].bytes <= plan.offsets[b] ||
                  plan.offsets[b] + buffers[b].bytes <= plan.offsets[a]);
    }
  }
}

}  // namespace
}  // namespace quantc::testing
