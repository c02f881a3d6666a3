#pragma once

#include "base/device/selftest.hpp"

namespace tracta::capsule {

SelfTests capsule_selftests();

}  // namespace tracta::capsule
