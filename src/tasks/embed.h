#pragma once

#include "tasks/meter.h"

namespace quantc::tasks {

/// By the names of its outputs, since class scores have the same shapes.
bool is_surely_an_encoder(const Ports& ports);

/// As [batch, features]. Tokens are pooled under the attention mask, if the model takes one.
Tensor embeddings(const Subject& model, const Tensors& inputs, const Tensors& outputs);

std::unique_ptr<Meter> embedding_meter(Subject model);

}  // namespace quantc::tasks
