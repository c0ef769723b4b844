#pragma once

#include "ir/signature.h"

namespace quantc::tasks {

/// Makes two runs' outputs comparable where their rows have no set order or number, as boxes do.
/// Each such output becomes [pairs, columns]: every row of either run, beside the other run's row
/// that is nearest to it. Outputs with as many rows go together.
void pair_rows(const Signature& outputs, Tensors& expected, Tensors& actual);

}  // namespace quantc::tasks
