// A table of options stands beside an options struct. The commands, Python and the viewer all take their
// names, bounds, defaults and help from it, and the library checks the struct against it.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace tracta {

/// Numbers from `low` to `high`, which by default are the finite ones from 0.
struct Bounds {
  double low = 0;
  double high = std::numeric_limits<double>::max();
  bool excludes_low = false;

  bool hold(double value) const { return value <= high && (excludes_low ? value > low : value >= low); }
};

inline constexpr Bounds kPositive{.excludes_low = true};
inline constexpr std::uint64_t kMaxWholeNumber = std::numeric_limits<std::int64_t>::max();

/// Each throws a UsageError that calls the option `name`.
double parse_bounded(std::string_view name, std::string_view text, const Bounds& bounds);
std::uint64_t parse_whole(std::string_view name, std::string_view text, std::uint64_t low,
                          std::uint64_t high);
/// The place of the text, in any letter case, among the choices.
std::size_t parse_choice(std::string_view name, std::string_view text,
                         std::span<const std::string_view> choices);

struct OptionRule {
  /// As Python and JSON spell it: "fa_stop".
  std::string_view name;
  /// What help calls its value.
  std::string_view value;
  std::string_view help;
  /// What the library's own errors call it: "the FA threshold".
  std::string_view meaning;
  /// A default outside them stands for a value that depends on the data, which `help` then explains.
  Bounds bounds;
  /// Of an enumeration, in its order.
  std::span<const std::string_view> choices;

  /// As a command spells it: "--fa-stop".
  std::string flag() const;
  /// Throws UsageError for a number outside the bounds.
  void check(double number) const;
};

template <class Options>
struct Option : OptionRule {
  /// `spelling` names the option in errors.
  void set(Options& options, std::string_view spelling, std::string_view text) const {
    store(*this, options, spelling, text);
  }
  /// Text that `set` takes back exactly. It is empty for a value that is left to the data.
  std::string text(const Options& options) const { return show(*this, options); }

  void (*store)(const OptionRule&, Options&, std::string_view, std::string_view);
  std::string (*show)(const OptionRule&, const Options&);
  double (*number)(const Options&);
};

template <class Options>
using OptionTable = std::span<const Option<Options>>;

/// The shortest text that gives the number back.
std::string exact_text(double number);

/// A row for a member that is a double, an unsigned integer or an enumeration.
template <class Options, auto kMember>
constexpr Option<Options> option_for(const OptionRule& rule) {
  using Value = std::remove_cvref_t<decltype(Options().*kMember)>;
  const auto store = [](const OptionRule& of, Options& options, std::string_view name,
                        std::string_view text) {
    if constexpr (std::is_enum_v<Value>) {
      options.*kMember = static_cast<Value>(parse_choice(name, text, of.choices));
    } else if constexpr (std::is_integral_v<Value>) {
      const auto high =
          of.bounds.high < 0x1p63 ? static_cast<std::uint64_t>(of.bounds.high) : kMaxWholeNumber;
      options.*kMember =
          static_cast<Value>(parse_whole(name, text, static_cast<std::uint64_t>(of.bounds.low), high));
    } else {
      options.*kMember = parse_bounded(name, text, of.bounds);
    }
  };
  const auto show = [](const OptionRule& of, const Options& options) -> std::string {
    const Value value = options.*kMember;
    if constexpr (std::is_enum_v<Value>) {
      return std::string(of.choices[static_cast<std::size_t>(value)]);
    } else if constexpr (std::is_integral_v<Value>) {
      return of.bounds.hold(static_cast<double>(value)) ? std::to_string(value) : "";
    } else {
      return of.bounds.hold(value) ? exact_text(value) : "";
    }
  };
  return {rule, store, show, [](const Options& options) { return static_cast<double>(options.*kMember); }};
}

/// For a struct that a C++ caller has filled.
template <class Options>
void check_options(OptionTable<Options> table, const Options& options) {
  const Options defaults;
  for (const Option<Options>& option : table) {
    if (option.number(options) != option.number(defaults)) option.check(option.number(options));
  }
}

}  // namespace tracta
