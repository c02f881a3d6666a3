#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/capsule/info_exam.hpp"
#include "app/capsule/info_model.hpp"
#include "app/cli/info_table.hpp"
#include "app/commands.hpp"
#include "app/dna/info_dna.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/info_fibres.hpp"
#include "app/mri/info_volume.hpp"
#include "app/mri/inputs.hpp"
#include "app/picture/info_picture.hpp"
#include "base/io/byte_source.hpp"
#include "base/io/number_table.hpp"
#include "base/io/suffixes.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume_io/dicom.hpp"
#include "mri/volume_io/image_formats.hpp"
#include "picture/io/picture_file.hpp"

namespace tracta::app {
namespace {

bool is_number_table(const Path& path) {
  return has_suffix(path, "bval bvals bvec bvecs b grad txt csv tsv");
}

/// By their headers. They hold names or empty cells, which in a table of numbers would be faults.
void refuse_table_of_results(const Path& path) {
  constexpr std::array<std::string_view, 6> kHeaders{"subject,region,map,", "file,fibres,",
                                                     "node,map,",           "file,level,",
                                                     "frame,b0,",           "name\tcontig\tstart\t"};
  const std::string start = first_bytes(path, 64);
  if (std::ranges::any_of(kHeaders, [&](std::string_view header) { return start.starts_with(header); })) {
    throw file_error(path, "it is a table of results, which Tracta writes but does not read",
                     "Open it in a spreadsheet, R or pandas");
  }
}

/// Any other folder is taken for the frames of a video.
void refuse_folder_of_maps(const Path& path) {
  std::set<Path> images;
  std::size_t pictures = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path, ignored)) {
    if (mri::has_image_extension(entry.path())) images.insert(entry.path());
    if (picture::has_picture_extension(entry.path())) ++pictures;
  }
  if (images.size() > pictures)
    throw file_error(path, "it is a folder of images",
                     "Name one of them, such as " + images.begin()->string());
}

/// A folder of frames may have DICOM somewhere below it.
bool is_dicom_scan(const Path& path) {
  std::error_code no_folder;
  std::size_t pictures = 0;
  for (const auto& entry : std::filesystem::directory_iterator(path, no_folder)) {
    if (mri::is_dicom_file(entry.path())) return true;
    if (picture::has_picture_extension(entry.path()) && ++pictures > 8) return false;
  }
  return mri::seems_to_be_dicom(path);
}

void describe_number_table(Session& /*session*/, InfoTable& info, const Path& path) {
  refuse_table_of_results(path);
  const bool holds_b_values = has_suffix(path, "bval bvals");
  std::vector<double> b_values;
  std::size_t rows = 0;
  std::size_t columns = 0;
  read_number_rows(path, [&](std::span<const double> row, std::size_t) {
    ++rows;
    columns = std::max(columns, row.size());
    if (holds_b_values)
      std::ranges::copy_if(row, std::back_inserter(b_values), [](double b) { return std::isfinite(b); });
  });
  info.add("format", "table", "Format", "a table of numbers");
  info.add("size", {rows, columns}, "Size", fmt::format("{} rows x {} columns", rows, columns));
  if (holds_b_values) add_shells(info, b_values);
}

const FileKind& kind_of_file(const Path& path) {
  // The first that holds decides, so those that are known by their content come before those known by name.
  static const std::array kKinds{
      kDnaIndexKind,
      kSequencesKind,
      FileKind{"a capsule exam", holds_exam_scores, describe_exam_scores},
      kCapsuleModelKind,
      kSvmModelKind,
      kManifestKind,
      FileKind{"a gradient table", is_number_table, describe_number_table},
      FileKind{"fibres", mri::has_fibre_extension, describe_fibres},
      FileKind{"DICOM", is_dicom_scan, describe_image},
      kVideoKind,
      kPictureKind,
      FileKind{"an image", mri::is_image_file, describe_image},
  };
  std::vector<std::string_view> names;
  for (const FileKind& kind : kKinds) {
    if (kind.holds(path)) return kind;
    names.push_back(kind.name);
  }
  // For the usual message about a pipe or a missing file.
  file_bytes(path);
  throw file_error(path, "it is not a kind of file that Tracta reads",
                   fmt::format("Give one of these: {}", fmt::join(names, ", ")));
}

void run_info(Session& session) {
  const Arguments& arguments = session.arguments();
  const Path path = arguments.text("FILE");
  session.outputs().protect(path);
  InfoTable info(session);
  info.add("file", path.string(), "File", path.string());
  if (std::error_code missing;
      is_directory(path, missing) && !holds_exam_scores(path) && !is_dicom_scan(path))
    refuse_folder_of_maps(path);
  kind_of_file(path).describe(session, info, path);
  if (arguments.given("-o")) {
    session.outputs().create(arguments.text("-o")).write(info.text());
  } else if (!arguments.given("--json")) {
    print(info.text());
  }
}

}  // namespace

Command info_command() {
  return {"info", "Say what a file holds: sizes, geometry, shells, counts", "tracta info dwi.nii.gz",
          Parameters{{.name = "FILE", .help = "Any file that Tracta reads", .required = true},
                     {"-o", "OUT", "Write the text here rather than to standard output"}} +
              gradient_parameters() + Parameters{vtk_space_parameter()},
          run_info};
}

}  // namespace tracta::app
