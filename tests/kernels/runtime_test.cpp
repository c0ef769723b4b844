#include <chrono>
#include <ctime>
#include <thread>

#include "kernels/runtime/interface.h"
#include "testing/environment.h"

namespace quantc::testing {
namespace {

/// Each task checks that all of the job before it is done, and that its scratch is as it left it.
void counting_kernel(const void* /*params*/, const kernels::Task& task) {
  const auto* before = task.input<int>(0);
  auto* own = task.output<int>();
  for (int i = 0; i < task.count; ++i) ASSERT_EQ(before[i], own[task.index] + 1);
  if (task.previous >= 0) {
    ASSERT_EQ(*task.scratch_as<int>(), task.previous);
  }
  *task.scratch_as<int>() = task.index;
  ++own[task.index];
}

TEST(ThreadPool, RunsEveryTaskOnceAndJobsInOrder) {
  constexpr int kJobs = 6;
  constexpr int kTasks = 7;
  for (const int threads : {1, 2, 9}) {
    std::vector<std::vector<int>> runs(kJobs + 1, std::vector<int>(kTasks));
    std::vector<void*> addresses(runs.size());
    std::ranges::transform(runs, addresses.begin(), [](auto& counts) { return counts.data(); });
    std::vector<kernels::Job> jobs(kJobs);
    for (int j = 0; j < kJobs; ++j)
      jobs[j] = {counting_kernel, nullptr, kTasks, &addresses[j], &addresses[j + 1]};
    kernels::ThreadPool pool(threads);
    const auto list = kernels::Shared<kernels::JobList>::make(jobs, threads, sizeof(int));
    for (int run = 1; run <= 300; ++run) {
      std::ranges::fill(runs[0], run);
      pool.run(list);
      ASSERT_THAT(runs.back(), ::testing::Each(run));
    }
  }
}

TEST(ThreadPool, SplitsAJobOnlyForThreadsThatWouldBeIdle) {
  const kernels::Job job{counting_kernel, nullptr, 3, nullptr, nullptr, 6};
  EXPECT_EQ(job.tasks_for(1), 3);
  EXPECT_EQ(job.tasks_for(2), 6);
  EXPECT_EQ(job.tasks_for(3), 3);
  EXPECT_EQ(job.tasks_for(16), 15);
  EXPECT_EQ(job.tasks_for(64), 18);
}

TEST(ThreadPool, IdleWorkersSleep) {
  kernels::ThreadPool pool(4);
  pool.run(kernels::Shared<kernels::JobList>::make(std::vector<kernels::Job>(), 4, 0));
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 10);
}

using Cores = InFolder;

TEST_F(Cores, TheTightestQuotaOnThePathWins) {
  const auto limit = [&](const std::string& membership) {
    return kernels::limit_by_cgroups(16, put("groups", membership).c_str(), at("").c_str());
  };
  put("a/cpu.max", "350000 100000\n");
  put("a/b/cpu.max", "max 100000\n");
  put("cpu/old/cpu.cfs_quota_us", "50000\n");
  put("cpu/old/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(limit("0::/a/b\n"), 3);
  EXPECT_EQ(limit("0::/other\n"), 16);
  EXPECT_EQ(limit("4:cpuset:/old\n"), 16);
  EXPECT_EQ(limit("3:cpu,cpuacct:/old\n"), 1);
}

}  // namespace
}  // namespace quantc::testing
