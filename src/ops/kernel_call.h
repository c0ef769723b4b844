#pragma once

#include <fmt/format.h>

#include <string>

#include "ir/tensor.h"
#include "kernels/common/fitting.h"
#include "ops/sized.h"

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
  template <class Params>
  KernelCall(std::string header, CppName kernel, const Sized<Params>& params, Dim tasks = 1,
             Dim scratch_bytes = 0)
      : header(std::move(header)),
        kernel(std::move(kernel)),
        params(reinterpret_cast<const char*>(&params.known), sizeof(Params)),
        open_fields(params.open),
        tasks(std::move(tasks)),
        scratch_bytes(std::move(scratch_bytes)) {}

  std::string header;  ///< Below src/kernels/.
  CppName kernel;
  std::string params;
  std::vector<OpenField> open_fields;
  Dim tasks;
  Dim scratch_bytes;
  Tensors tables;  ///< Further constant inputs, after the node's own.
  // Null unless it is a portable kernel.
  kernels::KernelFunction function = nullptr;
  kernels::FitFunction fit = nullptr;
};

/// How many tasks to cut `work` simple operations into, given at most `pieces` separable pieces.
Dim task_count(const Dim& work, const Dim& pieces);

template <auto Kernel, class Params>
KernelCall portable_kernel(const std::string& header, CppName name, const Sized<Params>& params,
                           Dim tasks, Dim scratch_bytes = 0) {
  static_assert(std::is_invocable_v<decltype(Kernel), const Params&, const kernels::Task&>);
  KernelCall call("generic/" + header, std::move(name), params, std::move(tasks),
                  std::move(scratch_bytes));
  call.function = &kernels::erased<Kernel>;
  call.fit = kernels::fit_for(Kernel);
  return call;
}

/// A call of known sizes, ready for run_kernel().
KernelCall fitted(KernelCall call);

/// Runs all tasks of `call` in this process, on OpenMP's threads. `inputs` are the node's own,
/// kernel_input_count() of them. An index out of range is an input error.
void run_kernel(const KernelCall& call, std::vector<const void*> inputs,
                const std::vector<void*>& outputs);

}  // namespace quantc::inline ops
