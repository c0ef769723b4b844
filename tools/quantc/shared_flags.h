#pragma once

#include "flags.h"
#include "quantc/options.h"

namespace quantc::cli {

void declare_input_flags(Flags& flags, InputOptions& options);
void declare_data_flags(Flags& flags, DataOptions& options, std::filesystem::path& labels);
void declare_toolchain_flags(Flags& flags, ToolchainOptions& options);
/// With the toolchain's.
void declare_engine_flags(Flags& flags, EngineOptions& options);
void declare_gate_flags(Flags& flags, std::optional<double>& max_drop,
                        std::optional<double>& min_sqnr, std::filesystem::path& record);
void declare_library_flags(Flags& flags, std::string& name, std::string& image_input);
void declare_quantization_flags(Flags& flags, QuantizationOptions& options);

}  // namespace quantc::cli
