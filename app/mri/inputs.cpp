#include "app/mri/inputs.hpp"

#include <fmt/format.h>

#include "mri/pipeline/input_checks.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/points_file.hpp"

namespace tracta::app {
namespace {

std::optional<Path> fsl_file(const Session& session, const mri::ImageHeader& header,
                             std::string_view extension) {
  const std::string option = fmt::format("--{}", extension);
  if (session.arguments().given(option)) return session.arguments().text(option);
  return mri::gradient_file_beside(header.path, extension);
}

bool names_fsl_files(const Session& session) {
  return session.arguments().given("--bval") || session.arguments().given("--bvec");
}

}  // namespace

mri::ImageHeader load_header(Session& session, const Path& path) {
  mri::ImageHeader header =
      session.timed("read", [&] { return mri::read_image_header(path, session.execution()); });
  session.outputs().protect(path);
  for (const Path& file : header.storage.files) session.outputs().protect(file);
  return header;
}

Image load_image(Session& session, const mri::ImageHeader& header) {
  return session.timed("read", [&] { return mri::read_image(header, session.execution()); });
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

bool has_gradients(const Session& session, const mri::ImageHeader& header) {
  return header.gradients || session.arguments().given("--grad") || fsl_file(session, header, "bval") ||
         fsl_file(session, header, "bvec");
}

mri::GradientTable load_gradients(Session& session, const mri::ImageHeader& header) {
  if (session.arguments().given("--grad")) {
    if (names_fsl_files(session)) throw UsageError("give either --grad, or --bval and --bvec, not both.");
    const Path table = session.arguments().text("--grad");
    session.outputs().protect(table);
    return mri::read_mrtrix_gradients(table, header, session.execution());
  }
  if (header.gradients && !names_fsl_files(session))
    return {*header.gradients, header.path, header.measurement_frame};
  const std::optional<Path> bval = fsl_file(session, header, "bval");
  const std::optional<Path> bvec = fsl_file(session, header, "bvec");
  if (!bval || !bvec) throw mri::missing_table_error(header.path, bval.has_value(), bvec.has_value());
  session.outputs().protect(*bval);
  session.outputs().protect(*bvec);
  return mri::read_fsl_gradients(*bval, *bvec, header, session.execution());
}

Dwi load_dwi(Session& session, const mri::ImageHeader& header, const mri::GradientTable& table) {
  const bool limited = session.arguments().given("--bmax");
  const double max_b = limited ? session.arguments().number("--bmax", kPositive) : INFINITY;
  mri::check_gradient_table(table.gradients, table.file, max_b, session.execution());
  return {load_image(session, header), table.gradients};
}

Dwi load_dwi(Session& session, const mri::ImageHeader& header) {
  return load_dwi(session, header, load_gradients(session, header));
}

Region load_region(Session& session, std::string_view text) {
  const auto parsed = mri::parse_region(text);
  if (const auto* shape = std::get_if<Region>(&parsed)) return *shape;
  const auto& [path, label] = std::get<mri::ImageRegion>(parsed);
  mri::check_region_file(path);
  const mri::ImageHeader header = load_header(session, path);
  return session.timed("read", [&] { return mri::read_region_mask(header, label, session.execution()); });
}

std::vector<Region> load_regions(Session& session, std::string_view option) {
  std::vector<Region> regions;
  for (const std::string& text : session.arguments().texts(option)) {
    const auto* mask =
        std::get_if<std::shared_ptr<const Mask>>(&regions.emplace_back(load_region(session, text)));
    if (mask != nullptr && mri::count_inside(**mask) == 0) {
      warn(session.execution(),
           fmt::format("{}: this region of {} has no voxel, so no fibre touches it.", text, option));
    }
  }
  return regions;
}

std::vector<Point> load_points(Session& session, const Path& path) {
  session.outputs().protect(path);
  return session.timed("read", [&] { return mri::read_points(path); });
}

}  // namespace tracta::app
