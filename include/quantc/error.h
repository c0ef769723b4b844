#pragma once

#include <stdexcept>
#include <string>

namespace quantc {

/// Whose fault a failure is. The values are the command line's exit statuses.
enum class ErrorKind {
  kSystem = 1,  ///< A tool or the system failed.
  kUsage = 2,   ///< The options are wrong.
  kInput = 3,   ///< The model or the data is bad.
};

/// What the API throws. The message names the file, node or option at fault and what to do.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace quantc
