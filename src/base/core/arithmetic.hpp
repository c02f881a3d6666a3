#pragma once

#include <concepts>
#include <type_traits>

namespace tracta {

template <std::unsigned_integral Amount, std::unsigned_integral Parts>
constexpr std::common_type_t<Amount, Parts> divided_upwards(Amount amount, Parts parts) {
  return amount / parts + (amount % parts != 0 ? 1U : 0U);
}

}  // namespace tracta
