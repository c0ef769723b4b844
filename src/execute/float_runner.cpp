#include "execute/float_runner.h"

#include "passes/bind_shapes.h"

namespace quantc::execute {

void FloatRunner::watch(const std::string& tensor, Watcher watcher) {
  watchers_[tensor].push_back(std::move(watcher));
}

Tensors FloatRunner::run(const Tensors& inputs) {
  if (!engine_ || shapes_of(inputs) != shapes_) {
    engine_.reset();
    shapes_ = shapes_of(inputs);
    // Folding would take away what follows from shapes alone, so those become outputs.
    Graph whole = graph_.clone();
    folded_.clear();
    for (const Node* node : whole.node_list()) {
      for (Value* value : node->outputs()) {
        if (!value->trace.from_shapes || !watchers_.contains(value->name())) continue;
        folded_.push_back(value->name());
        whole.add_output(value->name(), value);
      }
    }
    Graph bound = passes::bind_shapes(whole, shapes_);
    Observers observers;
    for (const Value& value : bound.values()) {
      const auto found = watchers_.find(value.name());
      if (found == watchers_.end() || std::ranges::count(folded_, value.name()) > 0) continue;
      observers[value.name()] = [&all = found->second,
                                 shape = value.shape()](std::span<const float> values) {
        for (const Watcher& watcher : all) watcher(shape, values);
      };
    }
    engine_ = make_float_engine(std::move(bound), std::move(observers));
  }
  Tensors outputs = engine_->run(inputs);
  const size_t own = graph_.outputs().size();
  for (size_t i = 0; i < folded_.size(); ++i) {
    for (const Watcher& watcher : watchers_.at(folded_[i]))
      watcher(outputs[own + i].shape(), outputs[own + i].values<float>());
  }
  outputs.resize(own);
  return outputs;
}

}  // namespace quantc::execute
