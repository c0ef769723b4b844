#include "ops/kernel_call.h"

#include <algorithm>

#include "kernels/runtime/arguments.h"
#include "support/error.h"
#include "support/text.h"

namespace quantc::inline ops {

std::string CppName::text() const {
  return arguments.empty() ? name : fmt::format("{}<{}>", name, join(arguments, ", "));
}

Dim task_count(const Dim& work, const Dim& pieces) {
  // Some microseconds: well above the cost of claiming it.
  constexpr int64_t kWorkPerTask = 1 << 15;
  constexpr int64_t kMostTasks = 64;
  return max(1, min(min(work / kWorkPerTask, kMostTasks), pieces));
}

KernelCall fitted(KernelCall call) {
  kernels::Heap heap;
  kernels::Fitting fitting{.heap = &heap};
  if (call.fit != nullptr) call.fit(call.params.data(), fitting);
  if (fitting.failed()) throw std::bad_alloc();
  for (const std::span<const std::byte> table : fitting.tables()) {
    const auto* words = reinterpret_cast<const int32_t*>(table.data());
    call.tables.push_back(Tensor::list(std::vector(words, words + table.size() / sizeof *words)));
  }
  return call;
}

void run_kernel(const KernelCall& call, std::vector<const void*> inputs,
                const std::vector<void*>& outputs) {
  for (const Tensor& table : call.tables) inputs.push_back(table.data());
  const auto tasks = static_cast<int>(call.tasks.number());
  int stray_index = 0;
#pragma omp parallel if (tasks > 1)
  {
    std::vector<std::byte> scratch(call.scratch_bytes.number());
#pragma omp for schedule(dynamic)
    for (int index = 0; index < tasks; ++index) {
      call.function(call.params.data(), {index, tasks, -1, scratch.data(), inputs.data(),
                                         outputs.data(), &stray_index});
    }
  }
  if (stray_index != 0) fail_input("{}", kernels::status_text(kernels::kStrayIndex));
}

}  // namespace quantc::inline ops
