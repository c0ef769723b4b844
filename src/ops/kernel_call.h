#pragma once

#include <fmt/format.h>

#include <string>
#include <type_traits>

#include "ir/tensor.h"
#include "kernels/common/task.h"

namespace quantc::inline ops {

/// A function or type as generated source spells it.
struct CppName {
  std::string name;
  std::vector<std::string> arguments;  ///< Of its template.

  /// An empty argument is left out.
  template <class... Arguments>
  CppName(const char* name, const Arguments&... arguments)
      : name(name), arguments{spelled(arguments)...} {
    std::erase(this->arguments, "");
  }
  std::string text() const;

 private:
  static std::string spelled(const CppName& type) { return type.text(); }
  static std::string spelled(const auto& value) { return fmt::format("{}", value); }
};

/// A kernel with its parameters worked out. The engines and constant folding call `function`;
/// code generation writes `kernel` into the library and `params` into its data.
struct KernelCall {
  std::string header;  ///< Below src/kernels/.
  CppName kernel;
  kernels::KernelFunction function;  ///< Null unless it is a portable kernel.
  std::string params;
  int tasks = 1;
  size_t scratch_bytes = 0;
  Tensors tables = {};  ///< Further constant inputs, after the node's own.
  int most_split = 1;   ///< See kernels::Job.
};

template <class Params>
std::string params_as_bytes(const Params& params) {
  static_assert(std::is_trivially_copyable_v<Params> && alignof(Params) == 4, "see kernels::Task");
  return {reinterpret_cast<const char*>(&params), sizeof params};
}

/// How many tasks to cut `work` simple operations into, given at most `pieces` separable pieces.
int task_count(int64_t work, int64_t pieces);

template <auto Kernel, class Params>
KernelCall portable_kernel(const std::string& header, CppName name, const Params& params,
                           int tasks) {
  static_assert(std::is_invocable_v<decltype(Kernel), const Params&, const kernels::Task&>);
  return {"generic/" + header, std::move(name), &kernels::erased<Kernel>, params_as_bytes(params),
          tasks};
}

/// Runs all tasks of `call` in this process, on OpenMP's threads. `inputs` are the node's own,
/// kernel_input_count() of them. An index out of range is an input error.
void run_kernel(const KernelCall& call, std::vector<const void*> inputs,
                const std::vector<void*>& outputs);

}  // namespace quantc::inline ops
