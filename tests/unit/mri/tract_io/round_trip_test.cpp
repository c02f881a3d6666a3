#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>

#include "base/math/algebra.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "support/scratch.hpp"

namespace tracta::mri {
namespace {

struct Tractogram {
  FibreHeader header;
  FibreBatch fibres;
  FieldValues values;
};

Tractogram random_tractogram(unsigned seed, std::size_t fibres, std::size_t fewest_points) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> millimetres(-150, 150);
  Tractogram made;
  Grid grid{{7, 8, 9}};
  do {
    for (Vec3& row : grid.voxel_to_world.linear) {
      for (double& entry : row) entry = millimetres(random) / 50;
    }
  } while (std::abs(determinant(with_unit_columns(grid.voxel_to_world.linear))) < 0.5);
  grid.voxel_to_world.offset = {-60, 31.5, 7};
  made.header.grid = grid;
  for (std::size_t i = 0; i < fibres; ++i) {
    for (std::size_t left = fewest_points + random() % 9; left > 0; --left) {
      made.fibres.points.push_back({millimetres(random), millimetres(random), millimetres(random)});
    }
    made.fibres.end_fibre();
  }
  made.header.fields = {{"on_fibres", 1 + random() % 3, static_cast<SampleType>(random() % 10), false},
                        {"on points", 1 + random() % 9, static_cast<SampleType>(random() % 10), true}};
  for (const FibreField& field : made.header.fields) {
    made.values.emplace_back(field.width * (field.on_points ? made.fibres.points.size() : fibres));
    for (double& value : made.values.back()) value = static_cast<double>(random() % 128);
  }
  return made;
}

void save(const Path& path, const Tractogram& tractogram) {
  Outputs outputs(true);
  const auto writer = make_fibre_writer(outputs.create(path), tractogram.header, {});
  writer->write({}, FieldValues(tractogram.values.size()));
  writer->write(tractogram.fibres, tractogram.values);
  writer->finish();
  outputs.commit();
}

Tractogram load(const Path& path) {
  const Execution execution;
  const auto reader = open_fibres(path, execution);
  Tractogram whole{reader->header(), {}, FieldValues(reader->header().fields.size())};
  FibreBatch batch;
  FieldValues values;
  while (reader->read(batch, &values)) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      whole.fibres.points.insert(whole.fibres.points.end(), batch.fibre(i).begin(), batch.fibre(i).end());
      whole.fibres.end_fibre();
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      whole.values[i].insert(whole.values[i].end(), values[i].begin(), values[i].end());
    }
  }
  return whole;
}

class FibreFiles : public ::testing::TestWithParam<std::string> {
 protected:
  static bool is(std::string_view format) { return GetParam().ends_with(format); }

  Tractogram example(unsigned seed, std::size_t fibres) const {
    Tractogram made = random_tractogram(seed, fibres, is("dat") ? 1 : 0);
    made.header.vtk_5_1 = is("5_1.vtk");
    return made;
  }

  void check_round_trip(const Tractogram& written) const {
    save(path_, written);
    const Tractogram read = load(path_);
    RC_ASSERT(read.fibres.offsets == written.fibres.offsets);
    double worst = 0;
    for (std::size_t i = 0; i < read.fibres.points.size(); ++i) {
      worst = std::max(worst, norm(to_vec3(read.fibres.points[i]) - to_vec3(written.fibres.points[i])));
    }
    RC_ASSERT(worst <= (is("trk") ? 1e-3 : 0));
    if (is("tck") || is("dat") || written.fibres.size() == 0) return;
    RC_ASSERT(read.header.fields.size() == written.header.fields.size());
    for (std::size_t i = 0; i < written.values.size(); ++i) {
      FibreField expected = written.header.fields[i];
      if (is("trk")) expected.type = SampleType::float32;
      const auto found = std::ranges::find(read.header.fields, expected);
      RC_ASSERT(found != read.header.fields.end());
      RC_ASSERT(read.values[found - read.header.fields.begin()] == written.values[i]);
    }
  }

  testing::Scratch scratch_;
  Path path_ = scratch_ / GetParam();
};

TEST_P(FibreFiles, GiveBackWhatWasWritten) {
  EXPECT_TRUE(rc::check([&](unsigned seed) { check_round_trip(example(seed, *rc::gen::inRange(0, 12))); }));
}

TEST_P(FibreFiles, GiveBackManyBatchesAndLeaveNoScratchFile) {
  EXPECT_NO_THROW(check_round_trip(example(1, 10'000)));
  EXPECT_EQ(scratch_.entries(), 1);
}

TEST_P(FibreFiles, NeverTakeACutFileForFewerFibres) {
  if (is("dat")) GTEST_SKIP() << ".dat marks no end";
  const Tractogram written = example(2, 3);
  save(path_, written);
  const std::string whole = scratch_.read(GetParam());
  std::size_t refused = 0;
  for (std::size_t bytes = 0; bytes < whole.size(); ++bytes) {
    scratch_.write(GetParam(), whole.substr(0, bytes));
    try {
      EXPECT_EQ(load(path_).fibres.offsets, written.fibres.offsets) << bytes << " bytes";
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with(path_.string())) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

TEST_P(FibreFiles, RefuseAPointThatIsNotFinite) {
  Tractogram written = example(3, 4);
  written.fibres.points[2].y = std::numeric_limits<float>::quiet_NaN();
  save(path_, written);
  EXPECT_THROW(load(path_), Error);
}

INSTANTIATE_TEST_SUITE_P(EachFormat, FibreFiles,
                         ::testing::Values("a.tck", "a.trk", "a.trx", "a.vtk", "5_1.vtk", "a.vtp", "a.dat"));

TEST(FibreNames, AreMatchedInAnyCaseAndRefusedWhenUnknown) {
  EXPECT_NO_THROW(check_fibre_extension("A.TCK"));
  EXPECT_THROW(check_fibre_extension("a.tck.gz"), UsageError);
  EXPECT_THROW(check_fibre_extension("tck"), UsageError);
}

}  // namespace
}  // namespace tracta::mri
