#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

SelfTests capsule_selftests();

}  // namespace tracta
