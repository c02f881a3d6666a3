// The private half of the Python package. python/tracta/_native.pyi describes it.
#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>

#include <algorithm>
#include <string_view>

#include "base/core/text.hpp"
#include "tracta/error.hpp"

namespace tracta::python {

void bind_dti(nanobind::module_& module);
void bind_image(nanobind::module_& module);
void bind_capsule(nanobind::module_& module);
void bind_dna(nanobind::module_& module);

/// `names` are in the enumeration's order.
template <class Enum, class Names>
Enum choice_of(std::string_view argument, std::string_view word, const Names& names) {
  const auto found = std::ranges::find(names, lower_case(word));
  if (found == names.end())
    throw UsageError(
        fmt::format("{} takes one of {}, not {}.", argument, fmt::join(names, ", "), excerpt(word)));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace tracta::python
