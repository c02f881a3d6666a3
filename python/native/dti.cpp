#include "tracta/dti.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>
#include <cstring>

#include "mri/dti/measures.hpp"
#include "mri/pipeline/input_checks.hpp"
#include "mri/tracking/seeding.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/region_text.hpp"
#include "mri/volume_io/tensor_file.hpp"
#include "python/native/arrays.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "tracta/tracking.hpp"

namespace tracta::python {
namespace {

/// The top three rows of an affine.
using AffineRows = std::array<std::array<double, 4>, 3>;

/// An image file whose header is read, or a caller's array.
struct Volume {
  mri::ImageHeader header;
  /// Holds the samples that the header points to.
  VolumeArray array;
};

struct NamedRegion {
  Region region;
  Path name;
};

struct ResidentTracker {
  Tracker tracker;
  Grid grid;
  std::shared_ptr<const Mask> mask;
};

Volume volume_of_array(const VolumeArray& array, const AffineRows& affine, double slope, double intercept,
                       const Path& name, const Execution& settings) {
  mri::ImageHeader header{.path = name, .image = {.slope = slope, .intercept = intercept}};
  mri::set_sizes(header, std::span<const std::int64_t, 3>(array.shape_ptr(), 3), {array.shape_ptr() + 3, 1});
  if (array.nbytes() > mri::kMaxImageBytes) {
    throw file_error(
        name,
        fmt::format("its samples take {} bytes, past the limit of {}", array.nbytes(), mri::kMaxImageBytes),
        "Crop it");
  }
  Affine& to_world = header.image.grid.voxel_to_world;
  for (std::size_t row = 0; row < 3; ++row) {
    to_world.linear[row] = {affine[row][0], affine[row][1], affine[row][2]};
    to_world.offset[row] = affine[row][3];
  }
  run_job(settings, [&](const Execution& execution) { take_samples(array, header.image, execution); });
  mri::validate_image(header.image, header.image.volumes, name.string());
  return {header, array};
}

AffineRows affine_of(const Volume& volume) {
  const auto& [linear, offset] = volume.header.image.grid.voxel_to_world;
  AffineRows rows{};
  for (std::size_t row = 0; row < 3; ++row)
    rows[row] = {linear[row][0], linear[row][1], linear[row][2], offset[row]};
  return rows;
}

mri::GradientTable own_gradients(const mri::ImageHeader& scan, const Execution& execution) {
  if (scan.gradients) return {*scan.gradients, scan.path, scan.measurement_frame};
  const std::optional<Path> bval = mri::gradient_file_beside(scan.path, "bval");
  const std::optional<Path> bvec = mri::gradient_file_beside(scan.path, "bvec");
  if (!bval || !bvec) throw mri::missing_table_error(scan.path, bval.has_value(), bvec.has_value());
  return mri::read_fsl_gradients(*bval, *bvec, scan, execution);
}

/// No file means the scan's own table, one is MRtrix's, and two are FSL's.
mri::GradientTable read_gradients(const Volume& scan, const std::vector<Path>& files,
                                  const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    if (files.empty()) return own_gradients(scan.header, execution);
    if (files.size() == 1) return mri::read_mrtrix_gradients(files[0], scan.header, execution);
    return mri::read_fsl_gradients(files[0], files[1], scan.header, execution);
  });
}

mri::GradientTable gradients_of_arrays(const Volume& scan, const std::vector<double>& b_values,
                                       const std::vector<Vec3>& vectors, const std::string& axes,
                                       const Execution& settings) {
  const Grid& grid = scan.header.image.grid;
  const std::array frames{mri::fsl_frame(grid), with_unit_columns(grid.voxel_to_world.linear), kIdentity};
  const Mat3& to_world =
      frames.at(choice_of<std::size_t>("bvec_axes", axes, std::array{"fsl", "voxel", "world"}));
  return result_of_job(settings, [&](const Execution& execution) {
    return mri::gradients_from_numbers("gradients", b_values, vectors, to_world, scan.header, execution);
  });
}

NamedRegion region_of_text(const Path& text, const Execution& settings) {
  const auto parsed = mri::parse_region(text.native());
  if (const auto* shape = std::get_if<Region>(&parsed)) return {*shape, text};
  const auto& image = std::get<mri::ImageRegion>(parsed);
  mri::check_region_file(image.path);
  return result_of_job(settings, [&](const Execution& execution) {
    return NamedRegion{
        mri::read_region_mask(mri::read_image_header(image.path, execution), image.label, execution), text};
  });
}

NamedRegion region_of_volume(const Volume& volume, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    return NamedRegion{mri::read_region_mask(volume.header, std::nullopt, execution), volume.header.path};
  });
}

NewArray array_of(const Image& image, nb::dlpack::dtype type) {
  const auto [x, y, z] = image.grid.size;
  return image.volumes == 1 ? array_over(image.samples, {x, y, z}, type, 'F')
                            : array_over(image.samples, {x, y, z, image.volumes}, type, 'F');
}

nb::tuple fit(const Volume& scan, const mri::GradientTable& table, const std::optional<NamedRegion>& region,
              bool finds_brain, const std::string& method, const std::vector<std::string>& names,
              double max_b, const Execution& settings) {
  FitOptions options{.method = choice_of<FitMethod>("method", method, std::array{"ols", "wls", "iwls"}),
                     .max_b = max_b,
                     .maps = {}};
  bool wants_mask = false;
  for (const std::string& name : names) {
    if (lower_case(name) == "mask") {
      wants_mask = true;
    } else {
      options.maps.push_back(choice_of<Map>("maps", name, mri::kMapNames));
    }
  }
  const Grid& grid = scan.header.image.grid;
  Image mask;
  const FitResult result = result_of_job(settings, [&](const Execution& execution) {
    mri::check_gradient_table(table.gradients, table.file, max_b, execution);
    const Dwi dwi{mri::read_image(scan.header, execution), table.gradients};
    if (finds_brain) options.mask = mri::mask_of_brain(dwi, scan.header.path, execution);
    if (region) options.mask = mri::mask_of_region(region->region, region->name, grid);
    if (wants_mask) {
      mask = mri::to_image(options.mask ? mri::resampled(*options.mask, grid)
                                        : Mask{grid, std::vector<std::uint8_t>(grid.voxel_count(), 1)});
    }
    return fit_tensors(dwi, options, execution);
  });
  nb::dict maps;
  for (const auto& [map, image] : result.maps)
    maps[python_text(mri::kMapNames.at(static_cast<std::size_t>(map)))] = array_of(image, nb::dtype<float>());
  if (wants_mask) maps["mask"] = array_of(mask, nb::dtype<bool>());
  return nb::make_tuple(maps, result.voxels_unfit, result.device);
}

ResidentTracker make_tracker(const Volume& volume, const std::optional<std::string>& layout_name,
                             const std::optional<NamedRegion>& region, bool masks_zeros,
                             const Execution& settings) {
  std::optional<mri::TensorLayout> layout;
  if (layout_name)
    layout = choice_of<mri::TensorLayout>("tensor_layout", *layout_name, mri::kTensorLayoutNames);
  return result_of_job(settings, [&](const Execution& execution) {
    const Image tensors = mri::read_tensors(volume.header, layout, execution);
    std::shared_ptr<const Mask> mask;
    if (masks_zeros) mask = mri::mask_of_tensors(tensors, volume.header.path);
    if (region) mask = mri::mask_of_region(region->region, region->name, tensors.grid);
    return ResidentTracker{Tracker(tensors, mask, execution), tensors.grid, mask};
  });
}

/// Grows by `realloc`, which moves a large block's pages, where a vector would copy them and need twice the
/// room.
class GrowingPoints {
 public:
  void append(std::span<const Point> points) {
    if (size_ + points.size() > capacity_) reserve(2 * (size_ + points.size()));
    std::ranges::copy(points, memory_.get() + size_);
    size_ += points.size();
  }
  std::size_t size() const { return size_; }
  NewArray release() {
    reserve(size_ + 1);
    return array_over(std::shared_ptr<const void>(std::move(memory_)), {size_, 3}, nb::dtype<float>());
  }

 private:
  void reserve(std::size_t capacity) {
    Point* const old = memory_.release();
    auto* const moved = static_cast<Point*>(std::realloc(old, capacity * sizeof(Point)));
    memory_.reset(moved != nullptr ? moved : old);
    if (moved == nullptr) throw std::bad_alloc();
    capacity_ = capacity;
  }

  std::unique_ptr<Point, decltype(&std::free)> memory_{nullptr, std::free};
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

std::vector<Region> bare_regions(const std::vector<NamedRegion>& named) {
  std::vector<Region> regions(named.size());
  std::ranges::transform(named, regions.begin(), &NamedRegion::region);
  return regions;
}

nb::tuple track(const ResidentTracker& self, const std::optional<NamedRegion>& seed_region,
                const Packed<float, nb::shape<-1, 3>>& seed_points,
                const std::array<std::uint64_t, 3>& counts, const std::vector<NamedRegion>& include,
                const std::vector<NamedRegion>& exclude, const std::string& integrator,
                const std::array<double, 5>& rules, const Execution& settings) {
  const std::span<const Point> given = items_of<Point>(seed_points);
  const TrackOptions options{
      .seed_region = seed_region ? std::optional(seed_region->region) : std::nullopt,
      .seed_points = {given.begin(), given.end()},
      .seeds = counts[0],
      .select = counts[1],
      .rng_seed = counts[2],
      .include = bare_regions(include),
      .exclude = bare_regions(exclude),
      .integrator = choice_of<Integrator>("integrator", integrator, std::array{"euler", "rk2", "rk4"}),
      .step_mm = rules[0],
      .max_angle_deg = rules[1],
      .fa_stop = rules[2],
      .min_length_mm = rules[3],
      .max_length_mm = rules[4],
  };
  GrowingPoints points;
  std::vector<std::int64_t> offsets{0};
  const auto collect = [&](const FibreBatch& batch) {
    for (const std::size_t end : std::span(batch.offsets).subspan(1))
      offsets.push_back(static_cast<std::int64_t>(points.size() + end));
    points.append(batch.points);
  };
  const TrackSummary summary = result_of_job(settings, [&](const Execution& execution) {
    if (seed_region || !given.empty())
      mri::refuse_seeds_that_miss(options, seed_region ? seed_region->name : "seed_points", self.grid,
                                  self.mask.get());
    return self.tracker.track(options, collect, execution);
  });
  return nb::make_tuple(points.release(), rows_from<std::int64_t>(std::move(offsets)), summary.seeds,
                        summary.device);
}

}  // namespace

void bind_dti(nb::module_& module) {
  nb::class_<Volume>(module, "Volume")
      .def_static("of_array", volume_of_array)
      .def_static("of_file",
                  [](const Path& path, const Execution& settings) {
                    return Volume{result_of_job(settings, [&](const Execution& execution) {
                      return mri::read_image_header(path, execution);
                    })};
                  })
      .def_prop_ro("affine", affine_of)
      .def_prop_ro("shape", [](const Volume& self) { return self.header.image.grid.size; });
  nb::class_<mri::GradientTable>(module, "Gradients")
      .def_static("of_files", read_gradients)
      .def_static("of_arrays", gradients_of_arrays);
  nb::class_<NamedRegion>(module, "Region")
      .def_static("of_text", region_of_text)
      .def_static("of_volume", region_of_volume);
  nb::class_<ResidentTracker>(module, "Tracker").def_static("of_tensors", make_tracker).def("track", track);
  module.def("fit", fit);
}

}  // namespace tracta::python
