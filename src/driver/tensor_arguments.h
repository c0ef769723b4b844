#pragma once

#include "driver/inputs.h"

namespace quantc {

/// The tensors that `run --input` asks for, in the model's order. An argument without a name goes
/// to the next input that has none; a last bare `random` fills all that are left.
Tensors read_tensor_arguments(const std::vector<std::string>& arguments, const ModelInputs& inputs,
                              uint64_t seed);

}  // namespace quantc
