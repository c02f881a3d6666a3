#include "mri/tracts/selection.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace tracta::mri {
namespace {

TEST(FibreSelection, FindsAThinRegionOnOneLongStepAnywhereInAFibre) {
  const auto sheet = std::make_shared<const Mask>(Mask{{{1, 1, 1}}, {1}});
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Region& region :
         {Region{sheet}, Region{Sphere{{}, 0.5}}, Region{Box{{-9, -9, -0.1}, {9, 9, 0.1}}}}) {
      const FibreSelection selection({.include = {region}}, {.device = "cpu"});
      for (int points = 2; points < 20; ++points) {
        for (int below = 0; below <= points; ++below) {
          std::vector<Point> fibre(points);
          for (int i = 0; i < points; ++i)
            fibre[i].z = 0.1F * static_cast<float>(i - below) + (i < below ? -0.5F : 0.6F);
          EXPECT_EQ(selection.keeps(fibre), below > 0 && below < points) << points << " " << below;
          // The tracker tests only points.
          EXPECT_FALSE(RegionFilter({&region, 1}, {}).keeps(fibre));
        }
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace tracta::mri
