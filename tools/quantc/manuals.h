#pragma once

#include "command.h"

namespace quantc::cli {

/// `completion` and `man`, which describe all of `commands`.
void add_manual_commands(Commands& commands, const std::vector<std::string>& arguments);

}  // namespace quantc::cli
