#pragma once

#include "base/device/placement.hpp"

namespace tracta {

/// For a computation that has no kernel, and so runs on the host whatever device is named.
HostForm choose_host_form(const Execution& execution);

}  // namespace tracta
