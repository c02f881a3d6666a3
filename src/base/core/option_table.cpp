#include "base/core/option_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "tracta/error.hpp"

namespace tracta {

double parse_bounded(std::string_view name, std::string_view text, const Bounds& bounds) {
  const double value = parse_number(text).value_or(NAN);
  if (bounds.hold(value)) return value;
  const std::string upper = bounds.high < Bounds{}.high ? fmt::format(" up to {}", bounds.high) : "";
  throw UsageError(fmt::format("{} takes a number {} {}{}, not {}.", name,
                               bounds.excludes_low ? "above" : "from", bounds.low, upper, excerpt(text)));
}

std::uint64_t parse_whole(std::string_view name, std::string_view text, std::uint64_t low,
                          std::uint64_t high) {
  const std::int64_t value = parse_integer(text).value_or(-1);
  const auto whole = static_cast<std::uint64_t>(value);
  if (value >= 0 && whole >= low && whole <= high) return whole;
  const std::string upper = high < kMaxWholeNumber ? fmt::format(" to {}", high) : " up";
  throw UsageError(
      fmt::format("{} takes a whole number from {}{}, not {}.", name, low, upper, excerpt(text)));
}

std::size_t parse_choice(std::string_view name, std::string_view text,
                         std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, lower_case(text));
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  throw UsageError(fmt::format("{} takes one of {}, not {}.", name, fmt::join(choices, ", "), excerpt(text)));
}

std::string OptionRule::flag() const {
  std::string text = fmt::format("--{}", name);
  std::ranges::replace(text, '_', '-');
  return text;
}

void OptionRule::check(double number) const {
  if (!choices.empty()) {
    if (number >= 0 && number < static_cast<double>(choices.size())) return;
    throw UsageError(fmt::format("{} must be one of {}.", meaning, fmt::join(choices, ", ")));
  }
  if (bounds.hold(number)) return;
  const bool has_top = bounds.high < Bounds{}.high;
  const std::string range =
      bounds.excludes_low
          ? fmt::format(fmt::runtime(has_top ? "above {} and at most {}" : "above {}"), bounds.low,
                        bounds.high)
          : fmt::format(fmt::runtime(has_top ? "from {} to {}" : "at least {}"), bounds.low, bounds.high);
  throw UsageError(fmt::format("{} must be {}.", meaning, range));
}

std::string exact_text(double number) { return fmt::to_string(number); }

}  // namespace tracta
