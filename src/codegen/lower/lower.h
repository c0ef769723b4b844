#pragma once

#include "codegen/backend.h"

namespace quantc::codegen {

/// Works out each kernel's parameters, stores the weights in `blob` and plans the memory.
Program lower(const Schedule& schedule, const Backend& backend,
              std::shared_ptr<Blob> blob = std::make_shared<Blob>());

}  // namespace quantc::codegen
