#include "kernels/runtime/arena.h"

#include "testing/graphs.h"

namespace quantc::testing {
namespace {

using kernels::Lifetime;
using kernels::plan_arena;

TEST(ArenaPlan, AChainNeedsTwoBuffers) {
  std::vector<Lifetime> chain;
  for (size_t step = 0; step < 50; ++step) chain.push_back({640, step, step + 1});
  EXPECT_EQ(plan_arena(chain), 1280);
}

TEST(ArenaPlan, OverwritesOnlyWhatIsLargeEnoughAndNoLongerNeeded) {
  const auto shares = [](const Lifetime& old) {
    std::vector<Lifetime> buffers{old, {640, 1, 3, 0}, {64, 2, 2}};
    plan_arena(buffers);
    EXPECT_NE(buffers[2].offset, buffers[1].offset);
    return buffers[1].offset == buffers[0].offset;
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
  const size_t bytes = plan_arena(buffers);
  for (size_t a = 0; a < buffers.size(); ++a) {
    EXPECT_EQ(buffers[a].offset % 64, 0);
    EXPECT_LE(buffers[a].offset + buffers[a].bytes, bytes);
    for (size_t b = 0; b < a; ++b) {
      if (buffers[a].last < buffers[b].first || buffers[b].last < buffers[a].first) continue;
      EXPECT_TRUE(buffers[a].offset + buffers[a].bytes <= buffers[b].offset ||
                  buffers[b].offset + buffers[b].bytes <= buffers[a].offset);
    }
  }
}

}  // namespace
}  // namespace quantc::testing
