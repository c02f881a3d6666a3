#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "app/cli/command.hpp"
#include "base/core/option_table.hpp"

namespace tracta::app {

/// What the user typed, by parameter name. A value of the wrong form throws UsageError.
class Arguments {
 public:
  void add(const Parameter& parameter, std::vector<std::string> values);

  /// False too for a parameter that this command lacks.
  bool given(std::string_view name) const;
  /// Every value that was given.
  const std::vector<std::string>& texts(std::string_view name) const;
  /// The value, or else the parameter's default_value.
  const std::string& text(std::string_view name) const;
  double number(std::string_view name, const Bounds& bounds = {}) const;
  std::uint64_t integer(std::string_view name, std::uint64_t low = 0,
                        std::uint64_t high = kMaxWholeNumber) const;
  /// The value's place among the parameter's choices, which are listed in the enumeration's order.
  template <class Enum>
  Enum choice(std::string_view name) const {
    return static_cast<Enum>(choice_index(name));
  }

 private:
  struct Entry {
    Parameter parameter;
    std::vector<std::string> values;
  };
  const Entry& entry(std::string_view name) const;
  std::size_t choice_index(std::string_view name) const;

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace tracta::app
