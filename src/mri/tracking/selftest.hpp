#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

SelfTests tracking_selftests();

}  // namespace tracta
