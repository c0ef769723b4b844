#pragma once

#include "driver/inputs.h"

// An argument is `[NAME=]FILE`. One without a name goes to the next port that has none, and a lone
// .npz file holds all of them.

namespace quantc::driver {

/// The tensors that `run --input` asks for, in the model's order. A last bare `random` fills all
/// inputs that are left.
Tensors read_tensor_arguments(const std::vector<std::string>& arguments, const ModelInputs& inputs,
                              uint64_t seed);

/// The files among them.
std::vector<std::filesystem::path> input_files(const std::vector<std::string>& arguments,
                                               const ModelInputs& inputs);

struct ExpectedOutput {
  std::string file;
  Tensor tensor;
};

/// What `run --expect` gives for each of the model's outputs, if anything.
std::vector<std::optional<ExpectedOutput>> read_expected_outputs(
    const std::vector<std::string>& arguments, const std::vector<std::string>& outputs);

}  // namespace quantc::driver
