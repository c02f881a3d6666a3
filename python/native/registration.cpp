#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "mri/pipeline/warp_step.hpp"
#include "mri/registration/displacement.hpp"
#include "mri/volume_io/image_writer.hpp"
#include "python/native/module.hpp"
#include "python/native/recorded_job.hpp"

namespace tracta::python {
namespace {

constexpr std::string_view kInverseArgument = "inverse=True";

/// The transform, the moved image and the summary.
nb::tuple register_volumes(const Volume& moving, const Volume& fixed, const std::string& type,
                           bool keep_failed, const std::optional<Path>& out, const std::string& format,
                           const Path& call, const std::vector<Path>& inputs, bool force,
                           const Execution& settings) {
  const mri::RegisterSettings chosen{{choice_of<mri::TransformType>("type", type, mri::kTransformTypeNames)},
                                     keep_failed,
                                     "keep_failed=True"};
  const std::vector<std::string> suffixes = mri::image_suffixes();
  const std::string& suffix = suffixes.at(choice_of<std::size_t>("format", format, suffixes));
  const mri::RegisterStep step =
      result_of_recorded_job({call, inputs, force}, {}, settings, [&](mri::Job& job, const auto&) {
        std::optional<mri::TransformFiles> files;
        if (out) files.emplace(*job.outputs, *out, suffix);
        const mri::ImageHeader from = mri::note_image(moving.header, job),
                               to = mri::note_image(fixed.header, job);
        mri::RegisterStep found = mri::register_headers(from, to, chosen, job);
        if (files) files->write(found, job);
        return found;
      });
  return nb::make_tuple(step.placed, array_of(step.moved), json_text(step.summary));
}

mri::PlacedTransform transform_of_folder(const Path& folder, bool is_inverse, bool for_fibres,
                                         const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return mri::load_transform(folder, is_inverse, for_fibres ? mri::Cargo::fibres : mri::Cargo::images, job);
  });
}

NewArray field_on_fixed(const mri::PlacedTransform& placed, const Execution& settings) {
  return array_of(result_of_job(settings, [&](const Execution& execution) {
    return mri::displacement_field(placed.transform.to_moving, placed.transform.fixed, kIdentity,
                                   Host(execution));
  }));
}

NewArray warp_volume(const mri::PlacedTransform& placed, const Volume& volume, bool labels,
                     const std::string& holds, const std::optional<std::string>& layout,
                     bool is_symmetric_matrix, const Execution& settings) {
  mri::WarpSettings chosen{labels,   choice_of<mri::Contents>("holds", holds, mri::kContentsNames),
                           {},       "labels=True",
                           "holds=", std::string(kInverseArgument)};
  if (layout)
    chosen.tensor_layout = choice_of<mri::TensorLayout>("tensor_layout", *layout, mri::kTensorLayoutNames);
  mri::ImageHeader header = volume.header;
  if (is_symmetric_matrix) header.kind = mri::VolumeKind::lower_triangle;
  const Image image = result_of_job(settings, [&](const Execution& execution) {
    const mri::WarpedImage warped = mri::warp_image(header, placed, chosen, {execution});
    return warped.contents == mri::Contents::tensors ? mri::in_layout(warped.image, warped.layout)
                                                     : mri::without_scaling(warped.image);
  });
  return array_of(
      image, mri::visit_sample_type(image.type, []<class Sample>(Sample) { return nb::dtype<Sample>(); }));
}

NewArray warp_point_rows(const mri::PlacedTransform& placed, const Packed<float, nb::shape<-1, 3>>& rows,
                         const Execution& settings) {
  return rows_from<float>(result_of_job(settings, [&](const Execution& execution) {
    const std::span<const Point> given = items_of<Point>(rows);
    std::vector<Point> points(given.begin(), given.end());
    mri::check_fibres_were_inside("fibres", mri::warp_points(placed.transform, points, Host(execution)),
                                  points.size(), kInverseArgument);
    return points;
  }));
}

}  // namespace

void bind_registration(nb::module_& module) {
  using Placed = mri::PlacedTransform;
  nb::class_<Placed>(module, "Transform")
      .def_static("of_folder", transform_of_folder)
      .def_prop_ro("moving",
                   [](const Placed& placed) {
                     return std::pair(placed.transform.moving.size, affine_rows(placed.transform.moving));
                   })
      .def_prop_ro("fixed",
                   [](const Placed& placed) {
                     return std::pair(placed.transform.fixed.size, affine_rows(placed.transform.fixed));
                   })
      .def("inverted", [](const Placed& placed) { return mri::inverted(placed); })
      .def("field", field_on_fixed)
      .def("carry_volume", warp_volume, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg())
      .def("carry_points", warp_point_rows);
  module.def("register", register_volumes, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace tracta::python
