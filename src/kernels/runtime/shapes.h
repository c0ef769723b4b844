#pragma once

#include "kernels/runtime/arguments.h"
#include "kernels/runtime/program.h"

namespace QUANTC_KERNELS {

/// The open axes at one shape, and all that follows from them.
class Sizes {
 public:
  /// At the usual shape.
  explicit Sizes(const Shapes& shapes)
      : shapes_(&shapes),
        axes_(heap_.take<int64_t>(shapes.axes.size())),
        results_(heap_.take<int64_t>(shapes.formulas.size())) {
    if (!is_whole()) return;
    std::ranges::transform(shapes.axes, axes_.begin(), &Axis::usual);
    evaluate(shapes.formulas, axes_, results_);
  }

  bool is_whole() const { return !heap_.is_exhausted(); }

  /// Takes them from each input's shape. Returns a status; after an error they mean nothing.
  int read(const int64_t* const* given) {
    if (!is_whole()) return kOutOfMemory;
    const std::span<const Transfer> inputs = shapes_->inputs;
    std::fill(axes_.begin(), axes_.end(), 0);
    for (size_t i = 0; i < inputs.size(); ++i) {
      for (int at = 0; at < inputs[i].shape.size(); ++at) {
        if (given == nullptr || given[i] == nullptr) return kNullArgument;
        const int64_t extent = given[i][at];
        const auto [fixed, formula] = shapes_->dimensions[inputs[i].shape.begin + at];
        if (formula < 0 && extent != fixed) return kBadShape;
        if (formula < 0) continue;
        const auto axis = static_cast<int>(shapes_->formulas[formula].a);
        if (extent < 1 || (axes_[axis] != 0 && axes_[axis] != extent))
          return kFirstAxisStatus + axis;
        axes_[axis] = extent;
      }
    }
    evaluate(shapes_->formulas, axes_, results_);
    for (const int condition : shapes_->conditions) {
      if (results_[condition] != 0) return blame(condition);
    }
    return kOk;
  }

  int64_t operator()(Size size) const { return size.among(results_); }
  bool shares_first_axis(const Sizes& other) const { return axes_[0] == other.axes_[0]; }
  bool operator==(const Sizes& other) const { return std::ranges::equal(axes_, other.axes_); }

  void write_shape(const Transfer& port, int64_t* shape) const {
    for (int at = port.shape.begin; at < port.shape.end; ++at)
      *shape++ = (*this)(shapes_->dimensions[at]);
  }

  size_t bytes(const Transfer& port) const {
    size_t product = port.element_bytes;
    for (int at = port.shape.begin; at < port.shape.end; ++at)
      product *= (*this)(shapes_->dimensions[at]);
    return product;
  }

  /// The status for a shape at which an index runs past its table: the last axis that is larger
  /// than usual.
  int blame_growth() const {
    for (auto axis = static_cast<int>(axes_.size()); axis-- > 0;) {
      if (axes_[axis] > shapes_->axes[axis].usual) return kFirstAxisStatus + axis;
    }
    return kBadShape;
  }

 private:
  /// The axis whose usual size would bring the condition closest to holding.
  int blame(int condition) {
    const int64_t given_excess = results_[condition];
    int status = kBadShape;
    uint64_t least = UINT64_MAX;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      const int64_t given = std::exchange(axes_[axis], shapes_->axes[axis].usual);
      evaluate(shapes_->formulas, axes_, results_);
      axes_[axis] = given;
      const int64_t excess = results_[condition];
      const auto distance = static_cast<uint64_t>(std::abs(excess));
      if (excess == given_excess || distance >= least) continue;
      least = distance;
      status = kFirstAxisStatus + static_cast<int>(axis);
    }
    return status;
  }

  const Shapes* shapes_;
  Heap heap_;
  std::span<int64_t> axes_;
  std::span<int64_t> results_;
};

/// `shapes` may be null.
inline const char* status_text(const Shapes* shapes, int status) {
  const auto axis = static_cast<size_t>(int64_t{status} - kFirstAxisStatus);
  return shapes != nullptr && axis < shapes->axes.size() ? shapes->axes[axis].limits
                                                         : status_text(status);
}

template <class Context>
int output_shape(const Context* context, int32_t index, int64_t* shape) {
  if (context == nullptr) return kNullArgument;
  const std::span<const Transfer> outputs = context->program().outputs;
  if (static_cast<size_t>(index) >= outputs.size()) return kBadShape;
  if (shape == nullptr && outputs[index].shape.size() > 0) return kNullArgument;
  if (const int64_t* found = context->found_shape(index);
      found != nullptr && outputs[index].is_bounded()) {
    std::copy_n(found, outputs[index].shape.size(), shape);
  } else {
    context->sizes().write_shape(outputs[index], shape);
  }
  return kOk;
}

}  // namespace QUANTC_KERNELS
