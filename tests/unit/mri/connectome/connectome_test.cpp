#include "tracta/connectome.hpp"

#include <gtest/gtest.h>

#include <map>
#include <numbers>
#include <random>

#include "base/math/algebra.hpp"
#include "mri/connectome/label_finder.hpp"
#include "mri/connectome/lobes.hpp"
#include "mri/connectome/passages.hpp"
#include "mri/fod/axes.hpp"
#include "mri/fod/harmonics.hpp"
#include "mri/volume/samples.hpp"
#include "support/instruction_sets.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

const Grid kSheared{{9, 7, 6}, {{{{1.3, 0.4, -0.2}, {-0.5, 1.9, 0.6}, {0.1, -0.3, -2.6}}}, {-4, 3, 8}}};

FibreSource once(const FibreBatch& fibres) {
  return [&fibres, is_given = false](FibreBatch& batch) mutable {
    batch = fibres;
    return !std::exchange(is_given, true);
  };
}

/// Adds a smooth lobe of this integral, which falls to nothing about 45° from its axis.
void add_lobe(const FloatImage& fod, std::size_t voxel, const Vec3& axis, double integral) {
  const std::size_t degree = degree_with(fod.image.volumes).value_or(0);
  std::vector<double> values(fod.image.volumes);
  harmonics_at(axis, degree, values);
  for (std::size_t l = 0, term = 0; l <= degree; l += 2) {
    for (; term < harmonic_count(l); ++term)
      fod.volume(term)[voxel] +=
          static_cast<float>(integral * values[term] * std::exp(-0.05 * double(l * (l + 1))));
  }
}

TEST(AxisMesh, FindsTheNearestAxisAndCoversTheSphere) {
  const AxisMesh& mesh = AxisMesh::shared();
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const std::vector<float> parts = testing::normal_values(3, random);
    const Vec3 vector = normalised({parts[0], parts[1], parts[2]});
    const auto angle = [&](const Vec3& axis) { return std::acos(std::abs(dot(axis, vector))); };
    EXPECT_LT(angle(even_axes()[mesh.nearest(vector)]),
              angle(std::ranges::min(even_axes(), {}, angle)) + 0.045);
  }
  double area = 0;
  for (std::size_t axis = 0; axis < kMeshAxes; ++axis) area += mesh.area(axis);
  EXPECT_NEAR(area, 4 * std::numbers::pi, 1e-9);
}

TEST(Lobes, HoldTheIntegralsOfCrossingFibresInAnyDegree) {
  const Vec3 first = normalised({1, 2, 2}), second = normalised({2, 1, -2});
  for (const std::size_t degree : {8, 16}) {
    const FloatImage fod({{19, 1, 1}}, harmonic_count(degree));
    for (const std::size_t voxel : {1, 2, 3, 18}) add_lobe(fod, voxel, first, 1);
    add_lobe(fod, 18, second, 0.5);
    fod.volume(3)[2] = NAN;
    fod.volume(3)[3] = INFINITY;
    add_lobe(fod, 4, first, 0.05);
    testing::on_each_host([&](const Host& host) {
      const LobeMap map = split_into_lobes(fod.image, "fod", host);
      ASSERT_EQ(map.lobes.size(), 4);
      const auto integral = [&](std::size_t voxel, const Vec3& along) {
        return map.lobes[map.lobe_at(map.voxels[voxel], AxisMesh::shared().nearest(along))].integral;
      };
      EXPECT_NEAR(integral(1, second), 1, 0.02);
      EXPECT_NEAR(integral(18, first), 1, 0.02);
      EXPECT_NEAR(integral(18, -1 * second), 0.5, 0.02);
      EXPECT_EQ(integral(4, first), 0);
    });
  }
}

TEST(Passages, AreThoseOfTheReferenceInAndAroundAShearedGrid) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Point> fibre;
    Vec3 place{4, 3, 3};
    for (int point = 0; point < 12; ++point) {
      const std::vector<float> step = testing::normal_values(3, random, 0, trial % 2 == 0 ? 0.5F : 4);
      place = place + Vec3{step[0], step[1], step[2]};
      fibre.push_back(to_point(kSheared.voxel_to_world * place));
    }
    std::map<std::size_t, Vec3> gaps;
    for (const CpuBackend backend : {CpuBackend::reference, CpuBackend::simd}) {
      std::vector<Passage> passages;
      add_passages(kSheared, inverse(kSheared.voxel_to_world), fibre, backend, passages);
      for (const auto& [chord, voxel] : passages)
        gaps[voxel] = gaps[voxel] + (backend == CpuBackend::simd ? 1 : -1) * chord;
    }
    for (const auto& [voxel, gap] : gaps) EXPECT_LT(norm(gap), 1e-3) << trial << " " << voxel;
  }
}

TEST(Passages, StayInTheGridWhereverThePointsLie) {
  const std::vector<Point> fibre{{3e38F, -3e38F, 0}, {0, 5, 2},        {NAN, 0, 0},       {1, 6, 3},
                                 {1, 6, 3},          {INFINITY, 0, 0}, {-1e30F, 9, 1e30F}};
  std::vector<Passage> passages;
  add_passages(kSheared, inverse(kSheared.voxel_to_world), fibre, CpuBackend::simd, passages);
  ASSERT_FALSE(passages.empty());
  for (const auto& [chord, voxel] : passages)
    EXPECT_TRUE(voxel < kSheared.voxel_count() && norm(chord) < 1.74);
}

/// Rows along x that cross rows along y. The FODs hold twice as much along x, and the fibres half as much.
struct Crossing {
  explicit Crossing(int along_x) {
    for (std::size_t voxel = 0; voxel < 16; ++voxel) {
      add_lobe(fod, voxel, {1, 0, 0}, 1);
      add_lobe(fod, voxel, {0, 1, 0}, 0.5);
    }
    for (int i = 0; i < 4 * 3 * along_x; ++i) {
      const auto row = static_cast<float>(i % 4);
      const bool is_x = i < 4 * along_x;
      for (const float end : {-0.5F, 3.5F})
        fibres.points.push_back(is_x ? Point{end, row, 0} : Point{row, end, 0});
      fibres.end_fibre();
    }
  }

  FloatImage fod{{{4, 4, 1}}, kFodTerms};
  FibreBatch fibres;
};

TEST(Weighing, RestoresTheDensitiesOfCrossingBundles) {
  Crossing crossing(3);
  crossing.fibres.end_fibre();
  testing::on_each_host([&](const Host& host) {
    const Weighting found = weigh_fibres(once(crossing.fibres), crossing.fod.image, host.execution);
    ASSERT_EQ(found.weights.size(), 37);
    EXPECT_NEAR(found.mu, 1.5 / 9, 0.004);
    for (std::size_t i = 0; i < 36; ++i) EXPECT_NEAR(found.weights[i], i < 12 ? 2 : 0.5, 0.02);
    EXPECT_EQ(found.weights.back(), 1);
    EXPECT_EQ(found.fibres_outside, 1);
    EXPECT_LT(found.misfit, 1e-6);
  });
}

void add_random_fibres(FibreBatch& fibres, int count) {
  std::mt19937 random(3);
  for (int i = 0; i < count; ++i) {
    for (int point = 0; point < 2 + i % 3; ++point) {
      const std::vector<float> place = testing::normal_values(2, random, 1.2F, 1);
      fibres.points.push_back({place[0], place[1], 0});
    }
    fibres.end_fibre();
  }
}

TEST(Weighing, MatchesTheReferenceOnRandomFibres) {
  Crossing crossing(0);
  add_random_fibres(crossing.fibres, 150);
  const Weighting expected = weigh_fibres(once(crossing.fibres), crossing.fod.image, {.device = "reference"});
  ASSERT_LT(expected.misfit, 0.5);
  testing::on_each_instruction_set([&](const Host& host) {
    const Weighting found = weigh_fibres(once(crossing.fibres), crossing.fod.image, host.execution);
    for (std::size_t i = 0; i < 150; ++i) EXPECT_NEAR(found.weights[i] / expected.weights[i], 1, 0.01);
    EXPECT_NEAR(found.misfit / expected.misfit, 1, 0.01);
  });
}

TEST(Weighing, ThreadsChangeNoBit) {
  Crossing crossing(0);
  add_random_fibres(crossing.fibres, 5000);
  const auto on = [&](unsigned threads) {
    return weigh_fibres(once(crossing.fibres), crossing.fod.image, {.device = "cpu", .threads = threads})
        .weights;
  };
  EXPECT_EQ(on(1), on(3));
}

TEST(LabelFinder, FindsWhatASearchOfEveryVoxelFinds) {
  std::mt19937 random(4);
  const Grid fine{{70, 5, 4}, {{{{0, -1.5, 0}, {0.1, 0, 0}, {0, 0, 3}}}, {}}};
  for (const Grid& grid : {kSheared, fine}) {
    const FloatImage labels(grid, 1);
    for (float& label : labels.values)
      label = random() % 12 == 0 ? static_cast<float>(1 + random() % 500) : 0;
    const LabelFinder finder(labels.image, "labels");
    for (int trial = 0; trial < 400; ++trial) {
      const std::vector<float> away = testing::normal_values(3, random, 0, trial % 2 == 0 ? 0.5F : 4);
      const Vec3 near = grid.voxel_to_world * voxel_coordinates(grid, random() % grid.voxel_count());
      const Point point = to_point(near + Vec3{away[0], away[1], away[2]});
      double least = 4;
      float expected = 0;
      for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
        if (labels.values[voxel] == 0) continue;
        const double distance = norm(grid.voxel_to_world * voxel_coordinates(grid, voxel) - to_vec3(point));
        if (distance < least) std::tie(least, expected) = std::pair(distance, labels.values[voxel]);
      }
      for (const CpuBackend backend : {CpuBackend::reference, CpuBackend::simd})
        EXPECT_EQ(finder.label_near(point, backend), expected);
    }
  }
}

TEST(Connectome, SumsWeightsAndRefusesBatchesThatDisagree) {
  const FloatImage labels({{30, 1, 1}}, 1);
  labels.values[0] = 7;
  labels.values[29] = 2;
  FibreBatch fibres{{{0, 0, 0}, {26, 0, 0}, {29, 0, 0}, {3, 0, 0}, {0, 0, 0}, {25, 0, 0}, {1, 0, 0}},
                    {0, 2, 4, 6, 7, 7},
                    {0.5, 2, 4, 8, 16}};
  const Connectome found = build_connectome(once(fibres), labels.image);
  EXPECT_EQ(found.connections, (std::vector<Connection>{{2, 7, 2.5}, {7, 7, 8}}));
  EXPECT_EQ(found.fibres_assigned, 3);
  fibres.weights[0] = -1;
  EXPECT_THROW(build_connectome(once(fibres), labels.image), UsageError);
  fibres.weights = {1};
  EXPECT_THROW(build_connectome(once(fibres), labels.image), UsageError);
}

}  // namespace
}  // namespace tracta::mri
