#pragma once

#include "device/placement.hpp"

namespace tracta {

/// For a computation that has no kernel.
HostForm choose_host_form(const Execution& execution);

}  // namespace tracta
