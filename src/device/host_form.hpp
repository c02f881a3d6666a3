#pragma once

#include <string_view>

#include "tracta/execution.hpp"

namespace tracta {

/// The two ways in which the host runs a computation.
enum class HostForm { simd, reference };

HostForm choose_host_form(const Execution& execution);

/// As `--device` spells it.
std::string_view device_name(HostForm form);

}  // namespace tracta
