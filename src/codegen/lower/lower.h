#pragma once

#include "codegen/backend.h"

namespace quantc::codegen {

/// Works out each kernel's parameters, and stores the weights in `blob`.
Program lower(const Schedule& schedule, const Backend& backend,
              std::shared_ptr<Blob> blob = std::make_shared<Blob>());

}  // namespace quantc::codegen
