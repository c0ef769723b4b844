#pragma once

#include <string_view>

namespace quantc::onnx_io {

/// For a file that is no ONNX model. Says what it is instead, if that is plain, and what to do.
[[noreturn]] void refuse_other_format(std::string_view bytes);

}  // namespace quantc::onnx_io
