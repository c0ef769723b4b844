#pragma once

#include "command.h"

// --config and --print-config. docs/commands.md describes the file.

namespace quantc::cli {

/// Gives `chosen` the file's values for the flags that the command line left out.
void apply_config(const std::string& path, Commands& commands, Declared& chosen);

/// Only what was given, since writing a default down would override a preset.
Outcome printed_config(const Declared& chosen);

}  // namespace quantc::cli
