#include "app/mri/inputs.hpp"

#include <fmt/format.h>

#include "mri/pipeline/input_checks.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/points_file.hpp"

namespace tracta::app {
namespace {

std::optional<Path> fsl_file(const Session& session, const ImageHeader& header, std::string_view extension) {
  const std::string option = fmt::format("--{}", extension);
  if (session.arguments().given(option)) return session.arguments().text(option);
  return gradient_file_beside(header.path, extension);
}

bool names_fsl_files(const Session& session) {
  return session.arguments().given("--bval") || session.arguments().given("--bvec");
}

}  // namespace

ImageHeader load_header(Session& session, const Path& path) {
  ImageHeader header = session.timed("read", [&] { return read_image_header(path, session.execution()); });
  session.outputs().protect(path);
  for (const Path& file : header.storage.files) session.outputs().protect(file);
  return header;
}

Image load_image(Session& session, const ImageHeader& header) {
  return session.timed("read", [&] { return read_image(header, session.execution()); });
}

Image load_image(Session& session, const Path& path) {
  return load_image(session, load_header(session, path));
}

Parameters gradient_parameters() {
  return {
      {"--bval", "FILE", "FSL b-values (default: the NRRD header, or the .bval beside the scan)"},
      {"--bvec", "FILE", "FSL directions (default: the NRRD header, or the .bvec beside the scan)"},
      {"--grad", "FILE", "An MRtrix table instead: rows of x y z b in world axes"},
  };
}

bool has_gradients(const Session& session, const ImageHeader& header) {
  return header.gradients || session.arguments().given("--grad") || fsl_file(session, header, "bval") ||
         fsl_file(session, header, "bvec");
}

GradientTable load_gradients(Session& session, const ImageHeader& header) {
  if (session.arguments().given("--grad")) {
    if (names_fsl_files(session)) throw UsageError("give either --grad, or --bval and --bvec, not both.");
    const Path table = session.arguments().text("--grad");
    session.outputs().protect(table);
    return read_mrtrix_gradients(table, header, session.execution());
  }
  if (header.gradients && !names_fsl_files(session))
    return {*header.gradients, header.path, header.measurement_frame};
  const std::optional<Path> bval = fsl_file(session, header, "bval");
  const std::optional<Path> bvec = fsl_file(session, header, "bvec");
  if (!bval || !bvec) throw missing_table_error(header.path, bval.has_value(), bvec.has_value());
  session.outputs().protect(*bval);
  session.outputs().protect(*bvec);
  return read_fsl_gradients(*bval, *bvec, header, session.execution());
}

Dwi load_dwi(Session& session, const ImageHeader& header, const GradientTable& table) {
  const bool limited = session.arguments().given("--bmax");
  const double max_b = limited ? session.arguments().number("--bmax", kPositive) : INFINITY;
  check_gradient_table(table.gradients, table.file, max_b, session.execution());
  return {load_image(session, header), table.gradients};
}

Dwi load_dwi(Session& session, const ImageHeader& header) {
  return load_dwi(session, header, load_gradients(session, header));
}

Region load_region(Session& session, std::string_view text) {
  const auto parsed = parse_region(text);
  if (const auto* shape = std::get_if<Region>(&parsed)) return *shape;
  const auto& [path, label] = std::get<ImageRegion>(parsed);
  check_region_file(path);
  const ImageHeader header = load_header(session, path);
  return session.timed("read", [&] { return read_region_mask(header, label, session.execution()); });
}

std::vector<Region> load_regions(Session& session, std::string_view option) {
  std::vector<Region> regions;
  for (const std::string& text : session.arguments().texts(option)) {
    const auto* mask =
        std::get_if<std::shared_ptr<const Mask>>(&regions.emplace_back(load_region(session, text)));
    if (mask != nullptr && count_inside(**mask) == 0) {
      warn(session.execution(),
           fmt::format("{}: this region of {} has no voxel, so no fibre touches it.", text, option));
    }
  }
  return regions;
}

std::vector<Point> load_points(Session& session, const Path& path) {
  session.outputs().protect(path);
  return session.timed("read", [&] { return read_points(path); });
}

}  // namespace tracta::app
