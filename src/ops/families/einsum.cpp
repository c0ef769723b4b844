#include <cctype>

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

/// A tensor with a letter for each axis. The digits stand for the axes under an ellipsis.
struct Term {
  Value* value;
  std::string labels;
};

bool has_label(const std::string& labels, char label) {
  return labels.find(label) != std::string::npos;
}

std::string labels_where(const std::string& labels, const std::string& others, bool shared) {
  std::string chosen = labels;
  std::erase_if(chosen, [&](char label) { return has_label(others, label) != shared; });
  return chosen;
}

/// Replaces an ellipsis by as many digits as make `rank` labels, aligned to the right.
std::string spell_labels(std::string labels, int64_t rank) {
  const std::string_view digits = "76543210";
  const size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  const int64_t hidden = rank - std::ssize(labels);
  const bool letters =
      std::ranges::all_of(labels, [](unsigned char c) { return std::isalpha(c) != 0; });
  if (!letters || hidden < 0 || hidden > std::ssize(digits) ||
      (dots == std::string::npos && hidden > 0))
    fail_input("the term {} of its equation does not suit a tensor of rank {}", quote(labels),
               rank);
  if (hidden > 0) labels.insert(dots, digits.substr(digits.size() - static_cast<size_t>(hidden)));
  for (const char label : labels) {
    if (std::ranges::count(labels, label) > 1)
      fail_input("a label that repeats within a term is not supported");
  }
  return labels;
}

/// With no `->`, the result has the ellipsis and then the letters that occur once, sorted.
std::string result_labels(const std::optional<std::string>& given, const std::string& all) {
  std::string once;
  int64_t hidden = 0;
  for (const char label : all) {
    if (label <= '9') {
      hidden = std::max<int64_t>(hidden, label - '0' + 1);
    } else if (std::ranges::count(all, label) == 1) {
      once += label;
    }
  }
  std::ranges::sort(once);
  const std::string text = given.value_or("..." + once);
  std::string labels =
      spell_labels(text, std::ssize(text) + (has_label(text, '.') ? hidden - 3 : 0));
  if (!labels_where(labels, all, false).empty())
    fail_input("its result has a label that no input has");
  return labels;
}

/// Sums over the axes that are not among `wanted`, and puts the rest in that order.
Value* arrange(Builder& build, const Term& term, const std::string& wanted) {
  Ints summed;
  for (const char label : labels_where(term.labels, wanted, false))
    summed.push_back(static_cast<int64_t>(term.labels.find(label)));
  Value* x = summed.empty()
                 ? term.value
                 : build.add("ReduceSum", {term.value, build.ints(summed)}, {{"keepdims", 0}});
  const std::string kept = labels_where(term.labels, wanted, true);
  Ints order;
  for (const char label : wanted) order.push_back(static_cast<int64_t>(kept.find(label)));
  return std::ranges::is_sorted(order) ? x : build.transpose(x, order);
}

/// Merges the axes after the first `batch` into two: the next `rows`, and the rest.
Value* as_matrices(Builder& build, Value* x, size_t batch, size_t rows) {
  const size_t rank = x->shape().size();
  if (rows == 1 && rank == batch + 2) return x;
  const auto merged = [&](size_t begin, size_t end) {
    return build.add("ReduceProd", {build.dimensions(x, begin, end)});
  };
  Value* shape = build.join(
      {build.dimensions(x, 0, batch), merged(batch, batch + rows), merged(batch + rows, rank)});
  return build.add("Reshape", {x, shape});
}

/// The product of two terms, summed over the labels that are not `needed` later.
Term contract(Builder& build, const Term& a, const Term& b, const std::string& needed) {
  const std::string shared = labels_where(a.labels, b.labels, true);
  const std::string batch = labels_where(shared, needed, true);
  const std::string depth = labels_where(shared, needed, false);
  const std::string rows = labels_where(labels_where(a.labels, shared, false), needed, true);
  const std::string columns = labels_where(labels_where(b.labels, shared, false), needed, true);
  Value* left = arrange(build, a, batch + rows + depth);
  Value* right = arrange(build, b, batch + depth + columns);
  Value* product = build.add("MatMul", {as_matrices(build, left, batch.size(), rows.size()),
                                        as_matrices(build, right, batch.size(), depth.size())});
  if (rows.size() != 1 || columns.size() != 1) {
    Value* shape =
        build.join({build.dimensions(product, 0, batch.size()),
                    build.dimensions(left, batch.size(), batch.size() + rows.size()),
                    build.dimensions(right, batch.size() + depth.size(), right->shape().size())});
    product = build.add("Reshape", {product, shape});
  }
  return {product, batch + rows + columns};
}

Values rewrite_einsum(Builder& build, const Node& node) {
  std::string equation = node.attributes.get<std::string>("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::vector<std::string> texts = split(std::string_view(equation).substr(0, arrow), ',');
  if (texts.size() != node.inputs().size())
    fail_input("its equation does not suit {}", counted(node.inputs().size(), "input"));
  std::vector<Term> terms;
  std::string later;
  for (size_t i = 0; i < texts.size(); ++i) {
    terms.push_back({node.input(i), spell_labels(texts[i], node.input(i)->rank())});
    later += terms.back().labels;
  }
  const std::string result = result_labels(
      arrow != std::string::npos ? std::optional(equation.substr(arrow + 2)) : std::nullopt, later);
  Term product = terms[0];
  later.erase(0, product.labels.size());
  for (size_t i = 1; i < terms.size(); ++i) {
    later.erase(0, terms[i].labels.size());
    product = contract(build, product, terms[i], later + result);
  }
  return {arrange(build, product, result)};
}

}  // namespace

Operators einsum_operators() {
  return {
      {.name = "Einsum",
       .max_inputs = SIZE_MAX,
       .attributes = {"equation"},
       .rewrite = rewrite_einsum,
       .limits = "No label twice in one term; products are float"},
  };
}

}  // namespace quantc::inline ops
