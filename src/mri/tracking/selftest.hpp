#pragma once

#include "base/device/selftest.hpp"

namespace tracta::mri {

SelfTests tracking_selftests();

}  // namespace tracta::mri
