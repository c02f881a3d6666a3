#include "python/native/volumes.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/core/progress.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/dicom.hpp"
#include "mri/volume_io/image_file.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"

namespace tracta::python {
namespace {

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
  header.image.grid.voxel_to_world = affine_of(affine);
  run_job(settings, [&](const Execution& execution) { take_samples(array, header.image, execution); });
  mri::validate_image(header.image, header.image.volumes, name.string());
  return {header, array};
}

/// From a nibabel image's header. `qform` is for one that differs from the affine.
void set_space(Volume& self, short sform_code, short qform_code, const std::optional<AffineRows>& qform,
               const Execution& settings) {
  mri::ImageHeader& header = self.header;
  header.space = {sform_code, qform_code, qform ? std::optional(affine_of(*qform)) : std::nullopt};
  if (header.space.is_known()) return;
  run_job(settings, [&](const Execution& execution) {
    warn(noting_warnings(execution, self.warnings),
         header.path.string() +
             " has neither an sform nor a qform, so nibabel guessed. Left and right may be swapped.");
  });
}

Volume volume_of_file(const Path& path, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    Volume volume;
    volume.header = mri::read_image_header(path, noting_warnings(execution, volume.warnings));
    return volume;
  });
}

Volume volume_of_scan(const Path& path, std::optional<std::int64_t> series, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    Volume volume;
    volume.header = mri::read_scan_header(path, series, noting_warnings(execution, volume.warnings));
    return volume;
  });
}

}  // namespace

mri::GradientSource GivenGradients::source(const mri::ImageHeader& scan, const Execution& execution) const {
  mri::GradientSource source;
  if (files.size() == 1) source.grad = files[0];
  if (files.size() == 2) source = {files[0], files[1]};
  if (axes) {
    const Grid& grid = scan.image.grid;
    const std::array frames{mri::fsl_frame(grid), with_unit_columns(grid.voxel_to_world.linear), kIdentity};
    const auto frame = choice_of<std::size_t>("bvec_axes", *axes, std::array{"fsl", "voxel", "world"});
    source.table =
        mri::gradients_from_numbers("gradients", b_values, vectors, frames.at(frame), scan, execution);
  }
  return source;
}

Execution noting_warnings(const Execution& execution, std::vector<std::string>& warnings) {
  Execution noting = execution;
  noting.on_warning = [execution, &warnings](std::string_view message) {
    if (std::ranges::count(warnings, message) == 0) warnings.emplace_back(message);
    warn(execution, message);
  };
  return noting;
}

std::vector<mri::RegionSource> sources_of(const std::vector<GivenRegion>& regions) {
  std::vector<mri::RegionSource> sources(regions.size());
  std::ranges::transform(regions, sources.begin(), &GivenRegion::source);
  return sources;
}

AffineRows affine_rows(const Grid& grid) {
  const auto& [linear, offset] = grid.voxel_to_world;
  AffineRows rows{};
  for (std::size_t row = 0; row < 3; ++row)
    rows[row] = {linear[row][0], linear[row][1], linear[row][2], offset[row]};
  return rows;
}

Affine affine_of(const AffineRows& rows) {
  Affine affine;
  for (std::size_t row = 0; row < 3; ++row) {
    affine.linear[row] = {rows[row][0], rows[row][1], rows[row][2]};
    affine.offset[row] = rows[row][3];
  }
  return affine;
}

NewArray array_of(const Image& image, nb::dlpack::dtype type) {
  const auto [x, y, z] = image.grid.size;
  return image.volumes == 1 ? array_over(image.samples, {x, y, z}, type, 'F')
                            : array_over(image.samples, {x, y, z, image.volumes}, type, 'F');
}

void bind_volumes(nb::module_& module) {
  nb::class_<Volume>(module, "Volume")
      .def_static("of_array", volume_of_array)
      .def_static("of_file", volume_of_file)
      .def_static("of_scan", volume_of_scan)
      .def_prop_ro("is_dicom", [](const Volume& self) { return self.header.dicom != nullptr; })
      .def("set_space", set_space)
      .def_prop_rw(
          "is_placed", [](const Volume& self) { return self.header.space.is_known(); },
          [](Volume& self, bool is_placed) {
            self.header.space = is_placed ? mri::ImageSpace{} : mri::ImageSpace{0, 0};
          })
      .def_prop_ro("affine", [](const Volume& self) { return affine_rows(self.header.image.grid); })
      .def_prop_ro("shape", [](const Volume& self) { return self.header.image.grid.size; });
  nb::class_<GivenRegion>(module, "Region")
      .def_static("of_text", [](const Path& text) { return GivenRegion{{text}}; })
      .def_static("of_volume", [](const Volume& volume) {
        return GivenRegion{{volume.header.path, volume.header}, volume.array};
      });
}

}  // namespace tracta::python
