#include "execute/float_runner.h"

#include "passes/bind_shapes.h"

namespace quantc {

void FloatRunner::watch(const std::string& tensor, Watcher watcher) {
  watchers_[tensor].push_back(std::move(watcher));
}

Tensors FloatRunner::run(const Tensors& inputs) {
  if (!engine_ || shapes_of(inputs) != shapes_) {
    engine_.reset();
    shapes_ = shapes_of(inputs);
    Graph bound = bind_shapes(graph_, shapes_);
    Observers observers;
    for (const Value& value : bound.values()) {
      const auto found = watchers_.find(value.name());
      if (found == watchers_.end()) continue;
      observers[value.name()] = [&all = found->second,
                                 shape = value.shape()](std::span<const float> values) {
        for (const Watcher& watcher : all) watcher(shape, values);
      };
    }
    engine_ = make_float_engine(std::move(bound), std::move(observers));
  }
  return engine_->run(inputs);
}

}  // namespace quantc
