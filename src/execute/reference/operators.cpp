#include "execute/reference/operators.h"

#include <map>

namespace quantc::reference {

Tensor evaluate_integer(const Node& node, const Operands& inputs) {
  static const std::map<std::string_view, Tensor (*)(const Node&, const Operands&)> functions{
      {kIntConv, layer},     {kIntConvTranspose, layer},   {kIntDense, layer},
      {kIntMatMul, matmul},  {kIntAdd, combine},           {kIntMul, combine},
      {kIntAffine, affine},  {kIntTable, look_up},         {kIntAveragePool, average_pool},
      {kIntResize, resize},  {kIntSoftmax, softmax},       {kIntLayerNorm, layer_norm},
      {kQuantize, quantize}, {kPixelTable, look_up_pixels}};
  return functions.at(node.op)(node, inputs);
}

}  // namespace quantc::reference
