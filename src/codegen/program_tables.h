#pragma once

#include <set>

#include "codegen/plan.h"

namespace quantc {

/// The text of the tables that a processor's program and a GPU's have in common.
class ProgramTables {
 public:
  explicit ProgramTables(const Plan& plan) : plan_(plan) {}

  /// Each returns where the step's buffers lie in the table of places.
  kernels::Range add_inputs(const Plan::Step& step);
  kernels::Range add_outputs(const Plan::Step& step);
  void include(const std::string& header) { headers_.insert(header); }

  std::string includes() const;
  /// kPlaces, kInputs and kOutputs.
  std::string text() const;

  static std::string table(std::string_view type, std::string_view name, size_t size,
                           const std::string& rows);
  /// A string literal with the members of a JSON object, for the profile.
  static std::string facts_of(const Plan::Step& step);

 private:
  kernels::Range add_places(const Plan::Buffers& buffers);
  std::string transfers(std::string_view name, const std::vector<Plan::Transfer>& list) const;

  const Plan& plan_;
  std::set<std::string> headers_;
  std::string place_rows_;
  int place_count_ = 0;
};

}  // namespace quantc
