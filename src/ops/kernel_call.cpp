#include "ops/kernel_call.h"

#include <algorithm>

#include "kernels/runtime/arguments.h"
#include "support/error.h"
#include "support/text.h"

namespace quantc::inline ops {

std::string CppName::text() const {
  return arguments.empty() ? name : fmt::format("{}<{}>", name, join(arguments, ", "));
}

int task_count(int64_t work, int64_t pieces) {
  // Some microseconds: well above the cost of claiming it.
  constexpr int64_t kWorkPerTask = 1 << 15;
  constexpr int64_t kMostTasks = 64;
  return static_cast<int>(
      std::max<int64_t>(1, std::min({work / kWorkPerTask, pieces, kMostTasks})));
}

void run_kernel(const KernelCall& call, std::vector<const void*> inputs,
                const std::vector<void*>& outputs) {
  for (const Tensor& table : call.tables) inputs.push_back(table.data());
  int stray_index = 0;
#pragma omp parallel if (call.tasks > 1)
  {
    std::vector<std::byte> scratch(call.scratch_bytes);
#pragma omp for schedule(dynamic)
    for (int index = 0; index < call.tasks; ++index) {
      call.function(call.params.data(), {index, call.tasks, -1, scratch.data(), inputs.data(),
                                         outputs.data(), &stray_index});
    }
  }
  if (stray_index != 0) fail_input("{}", kernels::status_text(kernels::kStrayIndex));
}

}  // namespace quantc::inline ops
