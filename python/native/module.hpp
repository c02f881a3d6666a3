// The private half of the Python package. python/tracta/_native.pyi describes it.
#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/core/option_table.hpp"
#include "base/core/text.hpp"
#include "tracta/error.hpp"

namespace tracta::python {

void bind_volumes(nanobind::module_& module);
void bind_dti(nanobind::module_& module);
void bind_dwi(nanobind::module_& module);
void bind_fod(nanobind::module_& module);
void bind_fod_tracking(nanobind::module_& module);
void bind_kurtosis(nanobind::module_& module);
void bind_tracts(nanobind::module_& module);
void bind_connectome(nanobind::module_& module);
void bind_registration(nanobind::module_& module);
void bind_atlas(nanobind::module_& module);
void bind_bundles(nanobind::module_& module);
void bind_run(nanobind::module_& module);
void bind_cohort(nanobind::module_& module);
void bind_image(nanobind::module_& module);
void bind_capsule(nanobind::module_& module);
void bind_dna(nanobind::module_& module);

/// `names` are in the enumeration's order.
template <class Enum, class Names>
Enum choice_of(std::string_view argument, std::string_view word, const Names& names) {
  return static_cast<Enum>(
      parse_choice(argument, word, std::vector<std::string_view>(names.begin(), names.end())));
}

}  // namespace tracta::python
