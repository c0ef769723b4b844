#pragma once

#include <onnx/onnx_pb.h>

#include <set>

#include "testing/graphs.h"

namespace quantc::testing {

/// The folders of ONNX's own test cases, in order of name; none if they are not installed.
std::vector<fs::path> conformance_folders();

class ConformanceCase {
 public:
  /// The cases feed everything as inputs. Those that decide shapes become constants, as they are in
  /// real models, and with `constant_weights` so does every input but the first.
  explicit ConformanceCase(fs::path folder, bool constant_weights = false);

  const std::set<std::string>& operators() const { return operators_; }
  /// Words of which a refusal must have one: operators, types or an opset that we do not list.
  /// Empty if we list all that the case uses.
  const std::vector<std::string>& unlisted() const { return unlisted_; }

  Graph load() const;
  Tensors inputs() const;
  Tensors expected() const;

 private:
  fs::path data_file(const char* kind, int index) const;
  void survey();
  void survey_type(int code);
  void make_constants(bool constant_weights);

  fs::path folder_;
  onnx::ModelProto model_;
  std::vector<int> fed_;
  std::set<std::string> operators_;
  std::vector<std::string> unlisted_;
};

}  // namespace quantc::testing
