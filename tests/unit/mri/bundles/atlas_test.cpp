#include "mri/bundles/atlas.hpp"

#include <gtest/gtest.h>

#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

using Names = std::vector<std::string>;

Atlas atlas_of_names(const Names& names) {
  Atlas atlas;
  for (const std::string& name : names) atlas.bundles.push_back({name});
  return atlas;
}

Names chosen(const Atlas& atlas, const Names& names) {
  Names found;
  for (const WantedBundle& wanted : choose_bundles(atlas, names)) found.push_back(wanted.name);
  return found;
}

TEST(ChooseBundles, JoinsThePartsOfAMajorBundle) {
  const Atlas atlas = atlas_of_names({"FornixL", "CingulumL_Parolfactory", "CingulumL_Parahippocampal",
                                      "CingulumL_FrontalParietal", "arcuatefasciculusr"});
  EXPECT_EQ(chosen(atlas, {}), (Names{"arcuatefasciculusr", "CingulumL"}));
  EXPECT_EQ(choose_bundles(atlas, Names{"CINGULUML"}).front().parts, (std::vector<std::size_t>{3, 1}));
  EXPECT_EQ(chosen(atlas, {"ALL"}).size(), 5);
  EXPECT_EQ(chosen(atlas, {"cinguluml", "all"}).size(), 6);
}

TEST(ChooseBundles, TakesAllOfAnAtlasWithOtherNames) {
  const Atlas atlas = atlas_of_names({"Ring", "Bar, left", "Arch"});
  EXPECT_EQ(chosen(atlas, {}), (Names{"Ring", "Bar, left", "Arch"}));
  EXPECT_EQ(chosen(atlas, {"arch, ring", "bar, LEFT", "ring"}), (Names{"Arch", "Ring", "Bar, left"}));
  for (const char* name : {"Bar", "", ",", "CingulumL"}) EXPECT_THROW(chosen(atlas, {name}), UsageError);
}

}  // namespace
}  // namespace tracta::mri
