#include "ir/dim.h"

#include <unordered_map>

#include "support/error.h"
#include "support/text.h"

namespace quantc::inline ir {
namespace {

using enum kernels::Operation;

constexpr int64_t kUnbounded = INT64_MIN;

uint64_t mixed(uint64_t hash, uint64_t more) {
  hash = (hash ^ more) * 0x9E3779B97F4A7C15 + more;
  return (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9 + 1;
}

bool is_before(const Dim::Monomial::value_type& a, const Dim::Monomial::value_type& b) {
  return a->hash < b->hash;
}

/// Returns false if the sum would overflow.
bool add_term(Dim::Terms& terms, const Dim::Monomial& monomial, int64_t a, int64_t b = 1) {
  int64_t& sum = terms[monomial];
  if (__builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(sum, a, &sum) || sum == INT64_MIN)
    return false;
  if (sum == 0) terms.erase(monomial);
  return true;
}

/// None where it would grow without bound, as by repeated squaring.
std::optional<Dim::Terms> expanded(Operation operation, const Dim::Terms& a, const Dim::Terms& b) {
  constexpr size_t kMostTerms = 64;
  constexpr size_t kMostDegree = 16;
  Dim::Terms result = operation == kAdd ? a : Dim::Terms();
  for (const auto& [monomial, factor] : b) {
    if (operation == kAdd && !add_term(result, monomial, factor)) return std::nullopt;
    for (auto other = a.begin(); operation == kMultiply && other != a.end(); ++other) {
      Dim::Monomial both;
      std::ranges::merge(monomial, other->first, std::back_inserter(both), is_before);
      if (both.size() > kMostDegree || !add_term(result, both, factor, other->second))
        return std::nullopt;
    }
  }
  return result.size() <= kMostTerms ? std::optional(result) : std::nullopt;
}

const Dim::Atom* atom_of(const Dim& dim, Operation operation) {
  const Dim::Atom* atom = dim.atom();
  return atom != nullptr && atom->operation == operation ? atom : nullptr;
}

/// The whole number that a float is sure to hold. Sizes are taken to be exact in float32.
std::optional<Dim> whole_number(const Dim& bits) {
  if (const auto* cast = atom_of(bits, kToFloat)) return cast->a;
  const int64_t whole = apply(kFromFloat, bits.number(), 0);
  return bits.is(apply(kToFloat, whole, 0)) ? std::optional<Dim>(whole) : std::nullopt;
}

// NOLINTBEGIN(misc-no-recursion): wrapped() bounds the depth

/// Exporters do much of their arithmetic on sizes in floats.
std::optional<Dim> in_integers(Operation operation, const Dim& a, const Dim& b) {
  const auto x = whole_number(a);
  const auto y = whole_number(b);
  if (x && y && (operation == kFloatAdd || operation == kFloatMultiply))
    return Dim::of(kToFloat, operation == kFloatAdd ? *x + *y : *x * *y);
  if (operation != kFromFloat && operation != kFloatFloor) return std::nullopt;
  if (x) return operation == kFromFloat ? *x : a;
  const auto* quotient = atom_of(a, kFloatDivide);
  const auto dividend = quotient != nullptr ? whole_number(quotient->a) : std::nullopt;
  const auto divisor = quotient != nullptr ? whole_number(quotient->b) : std::nullopt;
  if (!dividend || !divisor) return std::nullopt;
  return operation == kFromFloat ? Dim::of(kTruncatingDivide, *dividend, *divisor)
                                 : Dim::of(kToFloat, *dividend / *divisor);
}

}  // namespace

bool Dim::Order::operator()(const Monomial& a, const Monomial& b) const {
  return a.size() != b.size() ? a.size() > b.size()
                              : std::ranges::lexicographical_compare(a, b, is_before);
}

Dim::Dim(Terms terms) {
  if (terms.empty() || terms.begin()->first.empty()) {
    number_ = terms.empty() ? 0 : terms.begin()->second;
  } else {
    terms_ = std::make_shared<const Terms>(std::move(terms));
  }
}

Dim Dim::wrapped(Atom atom) {
  constexpr int kDeepest = 256;
  for (const Dim* operand : {&atom.a, &atom.b}) {
    for (const auto& term : operand->terms()) {
      for (const auto& inner : term.first) atom.depth = std::max(atom.depth, inner->depth + 1);
    }
    atom.has_formula = atom.has_formula && operand->has_formula();
    atom.depends_on_data = atom.depends_on_data || operand->depends_on_data();
  }
  return atom.depth > kDeepest ? opaque(0, atom.least >= 0)
                               : Dim(Terms{{{std::make_shared<const Atom>(std::move(atom))}, 1}});
}

Dim Dim::axis(const std::string& name) {
  uint64_t hash = 1;
  for (const unsigned char letter : name) hash = mixed(hash, letter);
  return wrapped({.operation = kAxis, .axis = name, .hash = hash, .least = 1});
}

Dim Dim::opaque(uint64_t id, bool is_size) {
  return wrapped({.operation = kNumber,
                  .hash = id == 0 ? 0 : mixed(0, id),
                  .least = is_size ? 0 : kUnbounded,
                  .has_formula = false});
}

Dim Dim::found(uint64_t id) {
  return wrapped({.operation = kNumber,
                  .hash = mixed(4, id),
                  .least = 0,
                  .has_formula = false,
                  .depends_on_data = true});
}

Dim Dim::of(Operation operation, const Dim& a, const Dim& b) {
  if (a.is_known() && b.is_known()) return apply(operation, a.number_, b.number_);
  if (operation == kMultiply && (a.is(0) || b.is(0))) return 0;
  const bool keeps_sign = operation < kToFloat && a.is_size() && b.is_size();
  const bool is_size = keeps_sign || operation == kLess;
  if (operation == kBroadcast && (a.is_known() || b.is_known()))
    return a.is(1) || (b.is_known() && !b.is(1)) ? b : a;
  if (a.is_anonymous() || b.is_anonymous()) return opaque(0, is_size);
  if (const auto result = simplified(operation, a, b)) return is_size ? result->as_size() : *result;

  Atom atom{operation, a, b};
  if (operation == kMinimum && b.hash() < a.hash()) std::swap(atom.a, atom.b);
  atom.hash = mixed(mixed(static_cast<uint64_t>(operation), atom.a.hash()), atom.b.hash());
  if (is_size) atom.least = 0;
  if (operation == kMinimum || operation == kBroadcast) atom.least = std::min(a.least(), b.least());
  if (operation == kFloorDivide && keeps_sign && b.is_known())
    atom.least = apply(operation, a.least(), b.number_);
  return wrapped(std::move(atom));
}

std::optional<Dim> Dim::simplified(Operation operation, const Dim& a, const Dim& b) {
  const auto is_capped = [](const Dim& lesser, const Dim& size) {
    const Atom* minimum = atom_of(lesser, kMinimum);
    return minimum != nullptr && (minimum->a == size || minimum->b == size);
  };
  const auto is_at_least = [&](const Dim& x, const Dim& y, int margin) {
    return (y.is_known() ? x.least() > apply(kAdd, y.number_, margin - 1)
                         : (x - y).least() >= margin) ||
           (margin == 0 && is_capped(y, x));
  };
  switch (operation) {
    case kAdd:
    case kMultiply: {
      auto terms = expanded(operation, a.terms(), b.terms());
      return terms ? std::optional(Dim(std::move(*terms))) : std::nullopt;
    }
    case kFloorDivide:
      return b.is_known() ? divided(a, b.number_) : a.exact_quotient(b);
    case kTruncatingDivide:
      return a.is_size() && b.is_size() ? a / b : a.exact_quotient(b);
    case kMinimum:
      if (is_at_least(a, b, 0)) return b;
      return is_at_least(b, a, 0) ? std::optional(a) : std::nullopt;
    case kLess:
      if (is_at_least(a, b, 0)) return 0;
      return is_at_least(b, a, 1) ? std::optional<Dim>(1) : std::nullopt;
    case kBroadcast:
      if (a == b || is_capped(b, a)) return a;
      return is_capped(a, b) ? std::optional(b) : std::nullopt;
    case kToFloat:
      return std::nullopt;
    default:
      return in_integers(operation, a, b);
  }
}

/// Takes what divides evenly out of the quotient, and joins a quotient of a quotient, so that each
/// level of a feature pyramid has one form however it is reached.
std::optional<Dim> Dim::divided(const Dim& a, int64_t divisor) {
  if (divisor < 1) return a.exact_quotient(divisor);
  Terms whole;
  Terms rest;
  for (const auto& [monomial, factor] : a.terms()) {
    const int64_t quotient = apply(kFloorDivide, factor, divisor);
    add_term(whole, monomial, quotient);
    add_term(rest, monomial, factor % divisor + (factor % divisor < 0 ? divisor : 0));
  }
  if (!whole.empty()) return Dim(whole) + Dim(rest) / divisor;
  const int64_t offset = rest.contains({}) ? rest[{}] : 0;
  const Dim open = a - offset;
  const Atom* inner = atom_of(open, kFloorDivide);
  if (inner == nullptr || inner->b.number_ < 1 || inner->b.number_ > kMaxElements / divisor)
    return std::nullopt;
  return (inner->a + inner->b * offset) / (inner->b * divisor);
}

std::optional<Dim> Dim::exact_quotient(const Dim& divisor) const {
  constexpr int kMostSteps = 64;
  if (divisor.is(0) || is_anonymous() || divisor.is_anonymous()) return std::nullopt;
  const auto [leading, by] = *divisor.terms().begin();
  Dim quotient;
  Dim rest = *this;
  for (int step = 0; step < kMostSteps; ++step) {
    if (rest.is(0)) return quotient;
    const auto [monomial, factor] = *rest.terms().begin();
    if (factor == INT64_MIN || factor % by != 0 ||
        !std::ranges::includes(monomial, leading, is_before))
      break;
    Monomial others;
    std::ranges::set_difference(monomial, leading, std::back_inserter(others), is_before);
    const Dim term(Terms{{others, factor / by}});
    quotient = quotient + term;
    rest = rest - term * divisor;
  }
  return std::nullopt;
}

Dim Dim::substituted(const std::function<std::optional<Dim>(const Atom&)>& replacement) const {
  std::unordered_map<uint64_t, Dim> done;
  const auto rebuilt = [&](const auto& self, const Dim& dim) -> Dim {
    if (dim.is_known()) return dim;
    Dim sum;
    for (const auto& [monomial, factor] : *dim.terms_) {
      Dim product = factor;
      for (const auto& atom : monomial) {
        if (!done.contains(atom->hash)) {
          const Dim own = atom->operation <= kAxis
                              ? Dim(Terms{{{atom}, 1}})
                              : of(atom->operation, self(self, atom->a), self(self, atom->b));
          done[atom->hash] = own.atom() != nullptr ? replacement(*own.atom()).value_or(own) : own;
        }
        product = product * done[atom->hash];
      }
      sum = sum + product;
    }
    return dim.is_size_ ? sum.as_size() : sum;
  };
  return rebuilt(rebuilt, *this);
}

std::string to_string(const Dim& dim) {
  constexpr int kDeepestShown = 4;
  constexpr std::array kNames{"?",        "",     "add",       "multiply",  "/",
                              "quotient", "min",  "less",      "broadcast", "float",
                              "int",      "fadd", "fmultiply", "fdivide",   "floor"};
  const auto text_of = [&](const Dim::Atom& atom) -> std::string {
    if (atom.operation == kAxis) return printable(atom.axis);
    if (atom.operation == kNumber || atom.depth > kDeepestShown) return "?";
    return atom.operation == kFloorDivide
               ? fmt::format("(({})/{})", to_string(atom.a), to_string(atom.b))
               : fmt::format("{}({}, {})", kNames.at(static_cast<size_t>(atom.operation)),
                             to_string(atom.a), to_string(atom.b));
  };
  std::vector<std::string> terms;
  for (const auto& [monomial, factor] : dim.terms()) {
    std::vector<std::string> factors;
    if (factor != 1 || monomial.empty()) factors.push_back(std::to_string(factor));
    for (const auto& atom : monomial) factors.push_back(text_of(*atom));
    terms.push_back(join(factors, "*"));
  }
  return terms.empty() ? "0" : replaced(join(terms, " + "), "+ -", "- ");
}

// NOLINTEND(misc-no-recursion)

std::string to_string(const Dims& dims, std::string_view separator) {
  std::vector<std::string> texts(dims.size());
  std::ranges::transform(dims, texts.begin(), [](const Dim& dim) { return to_string(dim); });
  return join(texts, separator);
}

Dim Dim::at(const AxisSizes& sizes) const {
  return substituted([&](const Atom& atom) {
    const auto size = atom.operation == kAxis ? sizes.find(atom.axis) : sizes.end();
    return size != sizes.end() ? std::optional<Dim>(size->second) : std::nullopt;
  });
}

int64_t Dim::nominal() const {
  constexpr int64_t kMiddling = 64;
  int64_t sum = 0;
  for (auto [monomial, product] : terms()) {
    for (size_t i = 0; i < monomial.size(); ++i) product = apply(kMultiply, product, kMiddling);
    sum = apply(kAdd, sum, product);
  }
  return sum;
}

int64_t Dim::least() const {
  if (is_known()) return number_;
  int64_t sum = 0;
  for (const auto& [monomial, factor] : *terms_) {
    int64_t product = factor;
    for (const auto& atom : monomial) {
      if (factor < 0 || atom->least < 0) return is_size_ ? 0 : kUnbounded;
      product = apply(kMultiply, product, atom->least);
    }
    sum = apply(kAdd, sum, product);
  }
  return is_size_ ? std::max<int64_t>(sum, 0) : sum;
}

Dim Dim::as_size() const {
  Dim size = *this;
  size.is_size_ = true;
  return size;
}

bool Dim::is_anonymous() const { return atom() != nullptr && atom()->hash == 0; }

bool Dim::has_formula() const {
  return is_known() || std::ranges::all_of(*terms_, [](const auto& term) {
           return std::ranges::all_of(term.first, &Atom::has_formula);
         });
}

bool Dim::depends_on_data() const {
  return !is_known() && std::ranges::any_of(*terms_, [](const auto& term) {
    return std::ranges::any_of(term.first, &Atom::depends_on_data);
  });
}

const Dim::Atom* Dim::atom() const {
  if (is_known() || terms_->size() != 1) return nullptr;
  const auto& [monomial, factor] = *terms_->begin();
  return monomial.size() == 1 && factor == 1 ? monomial[0].get() : nullptr;
}

Dim::Terms Dim::terms() const {
  if (!is_known()) return *terms_;
  return number_ == 0 ? Terms() : Terms{{{}, number_}};
}

uint64_t Dim::hash() const {
  if (is_known()) return mixed(2, number_);
  uint64_t hash = 3;
  for (const auto& [monomial, factor] : *terms_) {
    hash = mixed(hash, factor);
    for (const auto& atom : monomial) hash = mixed(hash, atom->hash);
  }
  return hash;
}

Dim product_of(std::span<const Dim> dims) {
  Dim product = 1;
  for (const Dim& dim : dims) product = product * dim;
  return product;
}

Shape shape_of(const Dims& dims) {
  Shape shape;
  for (const Dim& dim : dims) {
    if (dim.is_known() && dim.number() < 0)
      fail_input("its result would have a dimension of {}", dim.number());
    shape.push_back(dim.extent());
  }
  return shape;
}

}  // namespace quantc::inline ir
