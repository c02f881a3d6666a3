#include "mri/pipeline/warp_step.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "base/core/text.hpp"
#include "mri/pipeline/inputs.hpp"
#include "mri/registration/displacement.hpp"
#include "mri/tract_io/fibre_copy.hpp"
#include "mri/tract_io/fibre_formats.hpp"
#include "mri/volume_io/image_writer.hpp"
#include "mri/volume_io/label_image.hpp"

namespace tracta::mri {
namespace {

std::string other_way_cure(std::string_view inverse_option) {
  return fmt::format("Without {0} it must lie in the moving image's space, and with {0} in the fixed image's",
                     inverse_option);
}

void refuse_other_space(const ImageHeader& header, const Transform& transform,
                        std::string_view inverse_option) {
  const Grid& grid = header.image.grid;
  if (same_grid(grid, transform.fixed) && !same_grid(grid, transform.moving))
    throw file_error(header.path, "it is already on the grid to which it would be carried",
                     other_way_cure(inverse_option));
  const auto own = world_bounds(grid), start = world_bounds(transform.moving);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (own[1][axis] < start[0][axis] || own[0][axis] > start[1][axis])
      throw file_error(header.path, "it lies wholly outside the image from which it would be carried",
                       other_way_cure(inverse_option));
  }
}

/// Those of Slicer's keys that name the segments, but for their extents, which are in the old voxels.
HeaderKeys segment_keys(const ImageHeader& header) {
  HeaderKeys keys;
  for (const auto& [key, values] : header.keys) {
    const bool is_kept = std::ranges::any_of(std::array{"_id", "_name", "_labelvalue", "_layer", "_color"},
                                             [&](const char* end) { return key.ends_with(end); });
    if (key.starts_with("segment") && is_kept) keys[key] = values;
  }
  return keys;
}

/// Each vector of the image, times the matrix.
Image in_other_axes(const Mat3& axes, const Image& vectors) {
  if (axes == kIdentity) return vectors;
  const Image floats = as_float32(vectors);
  const FloatImage turned(vectors.grid, vectors.volumes);
  for (std::size_t first = 0; first < vectors.volumes; first += 3) {
    const Image one{vectors.grid,
                    3,
                    SampleType::float32,
                    {floats.samples, &float_samples(floats)[first * vectors.grid.voxel_count()]}};
    const FloatImage part = times_matrix(axes, one);
    std::ranges::copy(part.values, &turned.values[first * vectors.grid.voxel_count()]);
  }
  return turned.image;
}

Image warp_vectors(const ImageHeader& header, const Image& vectors, const Transform& transform, bool are_fsls,
                   const Host& host) {
  if (vectors.volumes % 3 != 0) {
    throw file_error(header.path, fmt::format("it has {}", count_of(vectors.volumes, "volume")),
                     "Give an image with three volumes for each vector");
  }
  const Image carried = carry_vectors(
      transform, in_other_axes(are_fsls ? fsl_frame(vectors.grid) : header.measurement_frame, vectors), host);
  return are_fsls ? in_other_axes(inverse(fsl_frame(carried.grid)), carried) : carried;
}

/// Gives another reader's fibres, carried.
class CarryingReader final : public FibreReader {
 public:
  CarryingReader(FibreReader& reader, const Transform& transform, const Execution& execution)
      : reader_(reader), transform_(transform), host_(execution) {
    header_ = reader.header();
  }

  std::uint64_t points_inside() const { return inside_; }

 private:
  void fill(FibreBatch& batch, FieldValues* values) override {
    reader_.read(batch, values);
    inside_ += warp_points(transform_, batch.points, host_);
  }

  FibreReader& reader_;
  const Transform& transform_;
  Host host_;
  std::uint64_t inside_ = 0;
};

}  // namespace

WarpedImage warp_image(const ImageHeader& header, const PlacedTransform& placed, const WarpSettings& settings,
                       const Job& job) {
  const Transform& transform = placed.transform;
  refuse_other_space(header, transform, settings.inverse_option);
  WarpedImage warped{.contents = settings.contents, .space = placed.fixed_space};
  if (settings.tensor_layout && warped.contents == Contents::automatic) warped.contents = Contents::tensors;
  if (settings.has_labels) {
    if (warped.contents > Contents::scalars)
      throw UsageError(
          fmt::format("labels are neither vectors nor tensors. Leave {} out.", settings.labels_option));
    refuse_labels_merged_by_scale(header);
  }
  ImageHeader loaded = header;
  loaded.image = load_image(header, job);
  const Image& image = loaded.image;
  // Labels in several volumes are whole numbers. Anything else may be directions that would stay unturned.
  if (settings.has_labels && (image.volumes == 1 || looks_like_labels(image) || !header.segments.empty()))
    warped.contents = Contents::scalars;
  if (warped.contents == Contents::automatic)
    warped.contents = recognise_contents(header, image, settings.contents_option);
  if (settings.has_labels && warped.contents != Contents::scalars)
    throw file_error(header.path, "it holds directions, not labels",
                     fmt::format("Leave {} out", settings.labels_option));
  const Host host(job.execution);
  warped.image = job.timed("warp", [&] {
    if (warped.contents == Contents::tensors)
      return carry_tensors(transform, read_tensors(loaded, settings.tensor_layout, job.execution), host);
    if (warped.contents != Contents::scalars)
      return warp_vectors(header, image, transform, warped.contents == Contents::fsl_vectors, host);
    return settings.has_labels ? carry_labels(transform, image, host) : carry_image(transform, image, host);
  });
  if (settings.has_labels) warped.keys = segment_keys(header);
  if (!settings.has_labels && warped.contents == Contents::scalars && looks_like_labels(image)) {
    warn(job.execution,
         fmt::format(
             "{}: it seems to hold labels or a mask, whose values are now blended. {} keeps them whole.",
             header.path.string(), settings.labels_option));
  }
  warped.layout = settings.tensor_layout.value_or(
      header.kind == VolumeKind::lower_triangle ? TensorLayout::symmatrix : TensorLayout::mrtrix);
  const std::string_view held =
      settings.has_labels ? "labels" : kContentsNames.at(static_cast<std::size_t>(warped.contents));
  warped.summary.figures["holds"] = held;
  warped.summary.lines = {fmt::format("Carried {} as {}{}.", count_of(image.volumes, "volume"), held,
                                      warped.contents == Contents::scalars ? "" : ", and turned them")};
  return warped;
}

void write_warped(OutputFile& file, const WarpedImage& warped, const Job& job) {
  job.timed("write", [&] {
    if (warped.contents == Contents::tensors) {
      write_tensors(file, warped.image, warped.layout, job.execution, warped.space);
      return;
    }
    const ImageFormat& format = check_image_extension(file.destination());
    format.write(file,
                 {.image = warped.image,
                  .space = warped.space,
                  .keys = format.name == "NRRD" ? warped.keys : HeaderKeys{}},
                 job.execution);
  });
}

std::size_t warp_points(const Transform& transform, std::span<Point> points, const Host& host) {
  constexpr std::size_t kPointsAtOnce = 2048;
  const Affine to_voxels = inverse(transform.moving.voxel_to_world);
  std::atomic<std::size_t> inside = 0;
  host.for_each((points.size() + kPointsAtOnce - 1) / kPointsAtOnce, [&](std::size_t part, unsigned) {
    const std::size_t first = part * kPointsAtOnce;
    const std::span<Point> some = points.subspan(first, std::min(kPointsAtOnce, points.size() - first));
    inside += static_cast<std::size_t>(std::ranges::count_if(some, [&](const Point& point) {
      return nearest_voxel(transform.moving, to_voxels * to_vec3(point)).has_value();
    }));
    carry_points(transform, some);
  });
  return inside;
}

void check_fibres_were_inside(const Path& name, std::uint64_t inside, std::uint64_t points,
                              std::string_view inverse_option) {
  if (20 * inside < points)
    throw file_error(name, "it lies outside the image from which it would be carried",
                     other_way_cure(inverse_option));
}

Summary warp_fibres(const Path& name, FibreReader& reader, const Transform& transform, OutputFile& file,
                    const FibreHeader& wanted, const Job& job) {
  FibreHeader header = reader.header();
  warn_of_unread(name, header, job.execution);
  header.grid = wanted.grid;
  header.vtk_5_1 = wanted.vtk_5_1;
  std::erase_if(header.fields, [&](const FibreField& field) {
    if (holds_tensors(field))
      warn_of_lost_field(job.execution, file.destination(), field, "tensors on fibres are not turned");
    return holds_tensors(field);
  });
  const std::unique_ptr<FibreWriter> writer = make_fibre_writer(file, header, job.execution);
  Progress progress(job.execution, "Warping", header.count.value_or(0));
  CarryingReader carried(reader, transform, job.execution);
  job.timed("warp", [&] {
    copy_file(carried, *writer, header.fields, nullptr, progress, 1);
    writer->finish();
  });
  check_fibres_were_inside(name, carried.points_inside(), writer->points(), WarpSettings().inverse_option);
  return {{{"holds", "fibres"}, {"fibres", writer->fibres()}, {"points", writer->points()}},
          {fmt::format("Carried {}, with {}.", count_of(writer->fibres(), "fibre"),
                       count_of(writer->points(), "point"))}};
}

}  // namespace tracta::mri
