#include "mri/pipeline/reversed_series.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "mri/pipeline/inputs.hpp"
#include "mri/pipeline/scan_files.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_writer.hpp"
#include "support/scratch.hpp"

namespace tracta::mri {
namespace {

constexpr Grid kSessionGrid{{4, 3, 2}, {{{{-2, 0, 0}, {0, 2, 0}, {0, 0, 3}}}, {4, -5, 6}}};

Scan load_for_test(const Path& path, Job& job, std::optional<std::int64_t> series = {}) {
  return load_whole_scan(load_scan_header(path, series, job), {}, job);
}

/// A BIDS dataset whose scan sub-01_dir-AP_dwi has the phase encoding j-.
class ReversedInBids : public ::testing::Test {
 protected:
  void SetUp() override {
    scratch_.write("dataset_description.json", "{}");
    add("dwi/sub-01_dir-AP_dwi", 2, "j-");
  }

  /// A dwi gets a gradient table. `more` starts with a comma.
  void add(const std::string& name, std::size_t volumes, std::string_view direction,
           std::string_view more = "", const Grid& grid = kSessionGrid) {
    const FloatImage image(grid, volumes);
    std::iota(image.values.begin(), image.values.end(), 0.0F);
    Outputs outputs(true);
    const Path file = scratch_ / ("sub-01/" + name + ".nii");
    if (name.ends_with("dwi")) {
      ScanFiles(outputs, file, SideFiles::always)
          .write({.image = image.image, .table = {std::vector<Gradient>(volumes, {{1, 0, 0}, 1000})}}, job_);
    } else {
      write_image(outputs.create(file), image.image, {});
    }
    outputs.commit();
    scratch_.write("sub-01/" + name + ".json",
                   fmt::format(R"({{"PhaseEncodingDirection": "{}"{}}})", direction, more));
  }

  Scan scan() { return load_for_test(scratch_ / "sub-01/dwi/sub-01_dir-AP_dwi.nii", job_); }

  /// The name of what is found, or the reason.
  std::string found() {
    const ReversedSearch search = find_reversed_series(scan(), job_);
    return search.scan ? search.scan->header.path.stem().string() : search.why_none;
  }
  void expect_reason(std::string_view words) { EXPECT_NE(found().find(words), std::string::npos) << found(); }

  testing::Scratch scratch_;
  Job job_;
};

TEST_F(ReversedInBids, ANamesakeIsTakenButNoOtherRunOrAcquisition) {
  add("dwi/sub-01_dir-PA_run-2_dwi", 3, "j");
  add("dwi/sub-01_acq-b_dir-PA_dwi", 3, "j");
  add("dwi/sub-02_dir-PA_dwi", 3, "j");
  add("dwi/sub-01_dir-PA_part-phase_dwi", 3, "j");
  expect_reason("no scan of the same name");
  add("dwi/sub-01_dir-LR_dwi", 3, "i");
  expect_reason("sub-01_dir-LR_dwi.nii does not have the opposite");
  add("dwi/sub-01_dir-PA_dwi", 3, "j", R"(, "TotalReadoutTime": 0.04)");
  const Scan reversed = find_reversed_series(scan(), job_).scan.value();
  EXPECT_EQ(reversed.acquisition.phase_encodings, std::vector<PhaseEncoding>(3, {1, 1, 0.04}));
  EXPECT_EQ(reversed.table.gradients.at(2).b, 1000);
}

TEST_F(ReversedInBids, AFieldMapNeedsATieToTheScan) {
  add("fmap/sub-01_dir-PA_epi", 1, "j");
  expect_reason("no IntendedFor or B0FieldIdentifier ties sub-01_dir-PA_epi.nii");
  for (const char* other :
       {"func/sub-01_task-rest_bold.nii", "bids:other:sub-01/dwi/sub-01_dir-AP_dwi.nii"}) {
    add("fmap/sub-01_dir-PA_epi", 1, "j", fmt::format(R"(, "IntendedFor": ["{}"])", other));
    expect_reason("no IntendedFor");
  }
  add("dwi/sub-01_dir-PA_dwi", 3, "j");
  for (const char* own :
       {R"("dwi/sub-01_dir-AP_dwi.nii.gz")", R"(["a", "bids::sub-01/dwi/sub-01_dir-AP_dwi.nii"])"}) {
    add("fmap/sub-01_dir-PA_epi", 1, "j", fmt::format(R"(, "IntendedFor": {})", own));
    EXPECT_EQ(found(), "sub-01_dir-PA_epi");
  }
  EXPECT_EQ(find_reversed_series(scan(), job_).scan->table.gradients.at(0).b, 0);

  add("dwi/sub-01_dir-AP_dwi", 2, "j-", R"(, "B0FieldSource": "pair")");
  add("fmap/sub-01_acq-x_dir-AP_epi", 1, "j-", R"(, "B0FieldIdentifier": "pair")");
  add("fmap/sub-01_acq-x_dir-PA_epi", 1, "j", R"(, "B0FieldIdentifier": ["other", "pair"])");
  EXPECT_EQ(found(), "sub-01_acq-x_dir-PA_epi");
}

TEST_F(ReversedInBids, DoubtGivesAReasonThatNamesNoFolder) {
  const std::string_view tie = R"(, "IntendedFor": "dwi/sub-01_dir-AP_dwi.nii")";
  Grid shifted = kSessionGrid;
  shifted.voxel_to_world.offset[2] += 1;
  add("fmap/sub-01_dir-PA_run-1_epi", 1, "j", tie, shifted);
  expect_reason("lies on another grid");
  EXPECT_THROW(load_reversed_series(scratch_ / "sub-01/fmap/sub-01_dir-PA_run-1_epi.nii", scan(), job_),
               Error);
  add("fmap/sub-01_dir-PA_run-1_epi", 1, "PA", tie);
  expect_reason("cannot be read");
  add("fmap/sub-01_dir-PA_run-1_epi", 1, "j", tie);
  add("fmap/sub-01_dir-PA_run-2_epi", 1, "j", tie);
  expect_reason("both sub-01_dir-PA_run-1_epi.nii and sub-01_dir-PA_run-2_epi.nii");
  EXPECT_EQ(found().find('/'), std::string::npos);
  scratch_.write("sub-01/dwi/sub-01_dir-AP_dwi.json", R"({"PhaseEncodingAxis": "j"})");
  expect_reason("does not state the direction");
}

TEST_F(ReversedInBids, ANamedImageIsPutInTheScansAxes) {
  // Its first axis is the scan's second, reversed.
  add("b0", 1, "i-", "", {{3, 4, 2}, {{{{0, -2, 0}, {-2, 0, 0}, {0, 0, 3}}}, {4, -1, 6}}});
  const Scan reversed = load_reversed_series(scratch_ / "sub-01/b0.nii", scan(), job_);
  EXPECT_EQ(reversed.image.grid, kSessionGrid);
  EXPECT_EQ(reversed.acquisition.phase_encodings, std::vector<PhaseEncoding>(1, {1, 1}));
  EXPECT_TRUE(std::ranges::equal(float_samples(reversed.image).first(5), std::vector<float>{2, 5, 8, 11, 1}));
  scratch_.write("sub-01/b0.bval", "1000\n");
  EXPECT_THROW(load_reversed_series(scratch_ / "sub-01/b0.nii", scan(), job_), Error);
  scratch_.write("sub-01/b0.bval", "5\n");
  EXPECT_EQ(load_reversed_series(scratch_ / "sub-01/b0.nii", scan(), job_).table.gradients.size(), 1U);
}

TEST(ReversedInRealData, DicomAndBidsGiveTheSameOppositeVolume) {
  const char* const data = std::getenv("TRACTA_TEST_DATA");
  const Path pair = Path(data != nullptr ? data : "") / "pipeline/siemens-xa30-ap-pa";
  if (!exists(pair)) GTEST_SKIP() << pair << " is missing: point TRACTA_TEST_DATA at the test data";
  Job job;
  const Scan of_bids = load_for_test(pair / "bids/sub-01/dwi/sub-01_dir-AP_dwi.nii.gz", job);
  const Scan whole = find_reversed_series(of_bids, job).scan.value();
  EXPECT_EQ(whole.image.volumes, 21U);
  const Image expected = as_float32(whole.image);

  const Scan of_dicom = load_for_test(pair / "dicom", job);
  for (const Scan& reversed :
       {find_reversed_series(of_dicom, job).scan.value(), load_reversed_series(pair / "dicom", of_dicom, job),
        load_reversed_series(pair / "dicom", of_bids, job),
        load_reversed_series(pair / "dicom/10_PA", of_bids, job)}) {
    EXPECT_EQ(reversed.acquisition.phase_encodings, std::vector<PhaseEncoding>(1, {1, 1, 0.0475693}));
    EXPECT_TRUE(std::ranges::equal(float_samples(as_float32(reversed.image)),
                                   float_samples(expected).first(expected.grid.voxel_count())));
  }
  EXPECT_FALSE(find_reversed_series(load_for_test(pair / "dicom/17_AP", job), job).scan);
}

}  // namespace
}  // namespace tracta::mri
