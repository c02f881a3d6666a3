#include "base/math/random.hpp"

#include <gtest/gtest.h>

namespace tracta {
namespace {

TEST(RandomWords, ArePhilox) {
  // Random123's known answer for a zero key and counter.
  EXPECT_EQ(random_words(0, 0),
            (std::array<std::uint32_t, 4>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_GT(unit_interval(0), 0);
  EXPECT_LT(unit_interval(0xffffffff), 1);
}

}  // namespace
}  // namespace tracta
