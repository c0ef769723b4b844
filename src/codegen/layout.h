#pragma once

#include <map>

#include "codegen/plan.h"
#include "ir/graph.h"
#include "kernels/integer/convert.h"

namespace quantc {

/// How a tensor lies in memory.
enum class Form {
  kPlain,   ///< As ONNX says; what the portable kernels and the caller see.
  kRows,    ///< In ONNX's order, with int8 codes made unsigned.
  kPixels,  ///< As kRows, but with axis 1 (the channels) last.
};

/// Knows in which forms each value is held, and adds the steps that convert between them.
class Layouts {
 public:
  explicit Layouts(Plan& plan) : plan_(plan) {}

  /// Converts if need be, once per form. An absent value gives an absent buffer.
  Plan::Buffer get(const Value* value, Form form);
  /// A new buffer, for the next step to fill.
  Plan::Buffer define(const Value* value, Form form);
  void define_as(const Value* value, Form form, Plan::Buffer buffer) {
    held_[value][form] = buffer;
  }
  bool holds(const Value* value, Form form) const {
    return held_.contains(value) && held_.at(value).contains(form);
  }

  /// What turns `from` into `to`. It has a single row where no element moves.
  static kernels::Transposition transposition(const Shape& shape, Form from, Form to);

 private:
  Plan& plan_;
  std::unordered_map<const Value*, std::map<Form, Plan::Buffer>> held_;
};

/// A zero point as the integer kernels hold it.
inline int stored_zero_point(DType dtype, int zero_point) {
  return dtype == DType::kS8 ? zero_point + 128 : zero_point;
}

/// A call of a kernel below src/kernels/integer/.
template <class Params>
KernelCall integer_kernel(const std::string& header, std::string name, const Params& params,
                          int tasks, size_t scratch_bytes = 0) {
  return {"integer/" + header,
          std::move(name),
          nullptr,
          params_as_bytes(params),
          tasks,
          scratch_bytes,
          {}};
}

}  // namespace quantc
