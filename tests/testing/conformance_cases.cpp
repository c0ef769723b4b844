#include "testing/conformance_cases.h"

#include "data/tensors/npy.h"
#include "onnx/import.h"
#include "onnx/node_support.h"

namespace quantc::testing {
namespace {

bool decides_shape(const std::string& op, int position) {
  static const std::set<std::string> after_the_data{"CumSum", "Expand",    "Reshape", "Resize",
                                                    "Slice",  "Split",     "Squeeze", "Tile",
                                                    "TopK",   "Unsqueeze", "Upsample"};
  if (op == "ConstantOfShape" || op == "Range") return true;
  if (op == "Pad" || op == "OneHot") return position == 1 || position == 3;
  if (op == "Dropout") return position == 2;
  return position > 0 && (after_the_data.contains(op) || op.starts_with("Reduce"));
}

/// Opset 7 changed broadcasting and dropped these attributes; nothing else that the cases use.
bool predates_opset_7(const onnx::NodeProto& node) {
  return node.op_type() == "PRelu" ||
         std::ranges::any_of(node.attribute(), [](const auto& attribute) {
           return attribute.name() == "broadcast" || attribute.name() == "is_test";
         });
}

}  // namespace

std::vector<fs::path> conformance_folders() {
  const fs::path root = "/usr/share/libonnx-testdata/data";
  std::vector<fs::path> folders;
  for (const char* group : {"node", "pytorch-converted", "pytorch-operator"}) {
    if (!fs::exists(root / group)) continue;
    for (const auto& entry : fs::directory_iterator(root / group)) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

ConformanceCase::ConformanceCase(fs::path folder, bool constant_weights)
    : folder_(std::move(folder)) {
  model_.ParseFromString(read_file(folder_ / "model.onnx"));
  // A case names the opset that last changed its operator, which may be older than we read.
  for (auto& opset : *model_.mutable_opset_import()) {
    if (!onnx_io::is_standard_domain(opset.domain()) || opset.version() >= onnx_io::kOldestOpset)
      continue;
    if (std::ranges::any_of(model_.graph().node(), predates_opset_7)) {
      unlisted_.emplace_back("opset");
    } else {
      opset.set_version(onnx_io::kOldestOpset);
    }
  }
  survey();
  if (unlisted_.empty()) make_constants(constant_weights);
}

fs::path ConformanceCase::data_file(const char* kind, int index) const {
  return folder_ / fmt::format("test_data_set_0/{}_{}.pb", kind, index);
}

void ConformanceCase::survey_type(int code) {
  if (code == onnx::TensorProto::UINT16 ||
      std::ranges::count(all_dtypes(), code, &DTypeInfo::onnx_code) == 0)
    unlisted_.emplace_back(code == 0 ? "tensor" : "element type");
}

void ConformanceCase::survey() {
  for (const auto& port : model_.graph().input())
    survey_type(port.type().tensor_type().elem_type());
  for (const auto& port : model_.graph().output())
    survey_type(port.type().tensor_type().elem_type());
  for (std::vector<const onnx::GraphProto*> graphs{&model_.graph()}; !graphs.empty();) {
    const onnx::GraphProto& graph = *graphs.back();
    graphs.pop_back();
    for (const onnx::NodeProto& node : graph.node()) {
      operators_.insert(node.op_type());
      if (!onnx_io::is_supported(node)) unlisted_.push_back(node.op_type());
      for (const auto& attribute : node.attribute()) {
        if (attribute.has_g()) graphs.push_back(&attribute.g());
      }
    }
  }
}

void ConformanceCase::make_constants(bool constant_weights) {
  onnx::GraphProto& graph = *model_.mutable_graph();
  std::set<std::string> stored;
  std::set<std::string> shaping;
  for (const auto& weights : graph.initializer()) stored.insert(weights.name());
  for (int position = graph.node_size() - 1; position >= 0; --position) {
    const onnx::NodeProto& node = graph.node(position);
    const bool feeds_shape =
        shaping.contains(node.output(0)) && node.op_type() != "Shape" && node.op_type() != "Size";
    for (int i = 0; i < node.input_size(); ++i) {
      if (feeds_shape || decides_shape(node.op_type(), i)) shaping.insert(node.input(i));
    }
  }
  int index = 0;
  for (const auto& input : graph.input()) {
    if (stored.contains(input.name())) continue;
    if (shaping.contains(input.name()) || (constant_weights && index > 0)) {
      onnx::TensorProto& tensor = *graph.add_initializer();
      tensor.ParseFromString(read_file(data_file("input", index)));
      tensor.set_name(input.name());
    } else {
      fed_.push_back(index);
    }
    ++index;
  }
}

Graph ConformanceCase::load() const {
  return onnx_io::import_onnx(model_.SerializeAsString(), "model.onnx").graph;
}

Tensors ConformanceCase::inputs() const {
  Tensors tensors;
  for (const int index : fed_) tensors.push_back(data::read_tensor_file(data_file("input", index)));
  return tensors;
}

Tensors ConformanceCase::expected() const {
  Tensors tensors;
  for (int i = 0; i < model_.graph().output_size(); ++i)
    tensors.push_back(data::read_tensor_file(data_file("output", i)));
  return tensors;
}

}  // namespace quantc::testing
