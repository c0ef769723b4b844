#include <quantc/quantc.h>
int main() {
  quantc::QuantizeOptions options;
  options.model = "demo.onnx";
  options.output = "api.onnx";
  options.quantization.calib = "calib";
  options.quantization.calib_method = "minmax";
  return quantc::quantize(options).coverage.exact() ? 0 : 1;
}
