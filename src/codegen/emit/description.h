#pragma once

#include <string>

#include "ir/signature.h"

namespace quantc::codegen {

/// The version of the C interface, as `quantc_entry` reports it.
inline constexpr int kAbiVersion = 1;

/// What a library says of itself through `model_describe`.
struct Description {
  Signature inputs;
  Signature outputs;
  std::string target;
  bool exact = false;
  std::string preprocess;         ///< JSON; empty if the model has none.
  std::string settings = {};      ///< Likewise; how it was quantized.
  std::string task = {};          ///< Likewise.
  std::string model_sha256 = {};  ///< Empty unless the library is written from a file.

  std::string to_json() const;
  static Description from_json(const std::string& text);
};

}  // namespace quantc::codegen
