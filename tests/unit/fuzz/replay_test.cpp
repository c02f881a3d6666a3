#include <gtest/gtest.h>

#include <algorithm>

#include "base/io/byte_source.hpp"
#include "fuzz/targets.hpp"

namespace tracta::fuzz {
namespace {

// A search that starts from refused inputs never gets past the header.
TEST(Fuzz, EverySeedIsAccepted) {
  for (const Target& target : all_targets()) {
    const std::vector<std::string> seeds = seeds_for(target.name);
    EXPECT_FALSE(seeds.empty()) << target.name;
    for (const std::string& seed : seeds) {
      EXPECT_NO_THROW(target.run(seed, testing::Scratch()))
          << target.name << " seed " << &seed - seeds.data();
    }
  }
}

TEST(Fuzz, ASeedCutShortIsReadOrRefused) {
  for (const Target& target : all_targets()) {
    for (const std::string& seed : seeds_for(target.name)) {
      for (std::size_t size = 0; size < seed.size(); size += seed.size() / 25 + 1) {
        EXPECT_NO_THROW(accepts(target, seed.substr(0, size))) << target.name << " at " << size;
      }
    }
  }
}

TEST(Fuzz, InputsThatOnceFoundAFaultAreReadOrRefused) {
  std::size_t replayed = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(TRACTA_FOUND_INPUTS)) {
    if (!entry.is_regular_file()) continue;
    const auto target =
        std::ranges::find(all_targets(), entry.path().parent_path().filename().string(), &Target::name);
    ASSERT_NE(target, all_targets().end()) << entry.path();
    EXPECT_NO_THROW(accepts(*target, open_file(entry.path())->read_text(entry.file_size()))) << entry.path();
    ++replayed;
  }
  EXPECT_GT(replayed, 0U);
}

}  // namespace
}  // namespace tracta::fuzz
