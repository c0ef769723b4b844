#include "execute/reference_engine.h"

#include "execute/reference/operators.h"
#include "ops/integer.h"
#include "ops/operator.h"
#include "passes/flatten_volumes.h"

namespace quantc::execute {
namespace {

class ReferenceEngine final : public Engine {
 public:
  explicit ReferenceEngine(Graph graph) : graph_(std::move(graph)) {
    passes::flatten_volumes(graph_);
    for (const Node& node : graph_.nodes()) {
      for (const Value* input : node.inputs()) last_reader_[input] = &node;
    }
  }

  Tensors run(const Tensors& inputs) override {
    std::unordered_map<const Value*, Tensor> live;
    const auto tensor_of = [&](const Value* value) -> const Tensor* {
      if (value == nullptr) return nullptr;
      return value->constant() != nullptr ? value->constant() : &live.at(value);
    };
    for (size_t i = 0; i < graph_.inputs().size(); ++i)
      live[graph_.inputs()[i].value] = inputs.at(i);
    for (const Node& node : graph_.nodes()) {
      std::vector<const Tensor*> operands(node.inputs().size());
      std::ranges::transform(node.inputs(), operands.begin(), tensor_of);
      Tensors results = is_integer_operator(node.op)
                            ? Tensors{reference::evaluate_integer(node, operands)}
                            : evaluate(node, operands);
      for (size_t i = 0; i < results.size(); ++i) live[node.output(i)] = std::move(results[i]);
      for (const Value* input : node.inputs()) {
        if (input != nullptr && last_reader_.at(input) == &node && !input->is_graph_output())
          live.erase(input);
      }
    }
    Tensors outputs;
    for (const Port& port : graph_.outputs()) outputs.push_back(tensor_of(port.value)->clone());
    return at_found_sizes(graph_, std::move(outputs));
  }

 private:
  Graph graph_;
  std::unordered_map<const Value*, const Node*> last_reader_;
};

}  // namespace

std::unique_ptr<Engine> make_reference_engine(Graph graph) {
  return std::make_unique<ReferenceEngine>(std::move(graph));
}

}  // namespace quantc::execute
