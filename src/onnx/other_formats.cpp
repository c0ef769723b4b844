#include "onnx/other_formats.h"

#include "support/error.h"
#include "support/files.h"

namespace quantc::onnx_io {

void refuse_other_format(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 4096);
  const auto holds = [&](std::string_view text) {
    return head.find(text) != std::string_view::npos;
  };
  const bool is_zip = head.starts_with("PK\x03\x04");
  const auto refuse = [](const char* what, const char* advice) {
    fail_input("it is {}, not an ONNX model; {}", what, advice);
  };
  refuse_lfs_pointer(head);
  if (head.starts_with("\x89HDF") || (is_zip && holds("keras")))
    refuse("a Keras model", "convert it with model.export(format='onnx'), or tf2onnx");
  if (head.starts_with("\x80\x02") ||
      (is_zip && (holds("data.pkl") || holds("/data/") || holds("/.format_version"))))
    refuse("a PyTorch checkpoint", "load it, and export it with torch.onnx.export");
  if (head.find("{\"") == 8)
    refuse("a safetensors file of weights", "load the model, and export it with torch.onnx.export");
  if (head.find("TFL3") == 4) refuse("a TensorFlow Lite model", "convert it with tf2onnx --tflite");
  if (head.starts_with('<') && (holds("<html") || holds("<!DOCTYPE html")))
    refuse("a web page", "download the file itself");
  if (is_zip || head.starts_with("\x1f\x8b")) refuse("an archive", "unpack it");
  if (head.starts_with("\177ELF")) refuse("a compiled library or program", "give the .onnx file");
  fail_input("it is not an ONNX model, or it is cut short; export or download it again");
}

}  // namespace quantc::onnx_io
