#include "quantc/version.h"

namespace quantc {

std::string_view version() { return QUANTC_VERSION; }

}  // namespace quantc
