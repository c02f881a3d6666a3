#include "fuzz/targets.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "base/core/text.hpp"
#include "base/io/compression.hpp"
#include "base/io/number_table.hpp"
#include "fuzz/atlas.hpp"
#include "fuzz/capsule.hpp"
#include "fuzz/dna_index.hpp"
#include "fuzz/exam_targets.hpp"
#include "fuzz/pictures.hpp"
#include "fuzz/sequences.hpp"
#include "mri/pipeline/scan_files.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/tract_io/weights_file.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/label_table.hpp"
#include "mri/volume_io/mif.hpp"
#include "mri/volume_io/mif_text.hpp"
#include "mri/volume_io/nrrd_text.hpp"
#include "mri/volume_io/points_file.hpp"
#include "mri/volume_io/region_text.hpp"
#include "mri/volume_io/response_file.hpp"
#include "mri/volume_io/tensor_file.hpp"

namespace tracta::fuzz {
namespace {

using testing::Scratch;

/// A small input may rightly unpack to much more, which only slows the search.
constexpr std::size_t kMostUnpacked = 1 << 20;

void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken promise: " + promise);
}

std::vector<std::string_view> files_in(std::string_view input) {
  std::vector<std::string_view> files;
  for (std::size_t end; (end = input.find(kNextFile)) != std::string_view::npos;
       input.remove_prefix(end + kNextFile.size())) {
    files.push_back(input.substr(0, end));
  }
  files.push_back(input);
  return files;
}

void check_table(std::span<const Gradient> gradients, std::size_t volumes) {
  require(gradients.size() == volumes, "one gradient a volume");
  for (const Gradient& gradient : gradients) {
    const double length = norm(gradient.direction);
    require(length == 0 || std::abs(length - 1) < 1e-6, "a direction is a unit vector or zero");
    require(gradient.b >= 0 && std::isfinite(gradient.b), "b is finite and not negative");
  }
}

void check_grid(const Grid& grid) {
  require(std::ranges::min(grid.size) > 0 && std::ranges::max(grid.size) <= mri::kMaxAxisVoxels,
          "a grid is within the limits");
  require(is_invertible(grid.voxel_to_world), "a grid can be inverted");
}

void read_whole_image(const Path& path) {
  const mri::ImageHeader header = mri::read_image_header(path, {});
  check_grid(header.image.grid);
  require(header.image.volumes > 0 && header.image.volumes <= mri::kMaxVolumes,
          "the volumes are within the limits");
  if (header.gradients) check_table(*header.gradients, header.image.volumes);
  if (mri::sample_count(header.image) > kMostUnpacked) return;
  std::vector<float> values(mri::sample_count(header.image));
  mri::read_samples(mri::read_image(header, {}), 0, values);
  if (mri::could_hold_tensors(header))
    require(mri::read_tensors(header, {}, {}).volumes == 6, "a tensor has six parts");
  if (header.image.volumes == 3) mri::read_vectors(header, {});
}

/// A header may name any file as its data. The search must stay in its own folder.
void refuse_other_folders(const Path& path) {
  const mri::NrrdText text(path);
  std::string names(text.field("data file").value_or(""));
  for (const std::string& name : text.listed_files()) names += name;
  if (names.find('/') != std::string::npos) throw Error("not tried");
}

void refuse_other_folders_in_mif(const Path& path, bool gzipped) {
  if (!mri::starts_as_mif((gzipped ? gunzip(open_file(path)) : open_file(path))->read_text(16))) return;
  const mri::MifText text(path, gzipped);
  for (const std::string& line : mri::values_of(text.keys(), "file")) {
    if (line.find('/') != std::string::npos) throw Error("not tried");
  }
}

/// The image, then its data files, which are named 1, 2 and so on.
void fuzz_image(std::string_view input, const Scratch& folder, std::string_view name) {
  const std::vector<std::string_view> files = files_in(input);
  for (std::size_t index = 1; index < files.size(); ++index)
    folder.write(std::to_string(index), files[index]);
  const Path path = folder.write(name, files.front());
  if (input.substr(0, 8).find("NRRD") != std::string_view::npos) refuse_other_folders(path);
  refuse_other_folders_in_mif(path, input.starts_with("\x1f\x8b"));
  read_whole_image(path);
}

/// What is read of a scan must come back from the .mif that is written of it.
void check_acquisition(const Path& path, const Scratch& folder) {
  const mri::ImageHeader header = mri::read_image_header(path, {});
  if (mri::sample_count(header.image) > kMostUnpacked) return;
  Outputs outputs(false);
  mri::Job job{.outputs = &outputs};
  const mri::GradientSource unweighted{.table =
                                           mri::GradientTable{std::vector<Gradient>(header.image.volumes)}};
  const mri::Scan scan =
      mri::load_whole_scan(header, header.gradients ? mri::GradientSource{} : unweighted, job);
  for (const auto& [axis, sign, readout] : scan.acquisition.phase_encodings) {
    require(axis < 3 && std::abs(sign) <= 1 && readout >= 0 && readout <= mri::kMaxReadoutSeconds,
            "a phase encoding is within its bounds");
  }
  mri::ScanFiles(outputs, folder / "out.mif", mri::SideFiles::always).write(scan, job);
  outputs.commit();
  const mri::Scan back = mri::load_whole_scan(mri::read_image_header(folder / "out.mif", {}), {}, job);
  require(back.image.grid.size == scan.image.grid.size && back.image.volumes == scan.image.volumes,
          "the size comes back");
  require(back.acquisition.phase_encodings == scan.acquisition.phase_encodings &&
              back.acquisition.slice_axis == scan.acquisition.slice_axis,
          "the acquisition comes back");
}

void fuzz_mif(std::string_view input, const Scratch& folder) {
  fuzz_image(input, folder, "in.mif");
  check_acquisition(folder / "in.mif", folder);
}

void fuzz_sidecar(std::string_view input, const Scratch& folder) {
  folder.write("in.json", input);
  check_acquisition(folder.write("in.nrrd",
                                 "NRRD0005\ntype: uint8\ndimension: 3\nsizes: 1 2 2\nspace: RAS\n"
                                 "space directions: (0,-1,0) (0,0,1) (2,0,0)\nencoding: raw\n\nabcd"),
                    folder);
}

/// Nothing unless the input is whole gzip members and no more.
std::optional<std::string> gunzip_by_zlib(std::string_view input) {
  std::string packed(input), plain(kMostUnpacked / 16, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  inflateInit2(&stream, 16 + MAX_WBITS);
  int status = inflate(&stream, Z_FINISH);
  while (status == Z_STREAM_END && stream.avail_in > 0) {
    inflateReset(&stream);
    status = inflate(&stream, Z_FINISH);
  }
  inflateEnd(&stream);
  plain.resize(plain.size() - stream.avail_out);
  return status == Z_STREAM_END ? std::optional(plain) : std::nullopt;
}

void fuzz_gzip(std::string_view input, const Scratch& folder) {
  const std::optional<std::string> expected = gunzip_by_zlib(input);
  try {
    const std::string plain = gunzip(open_file(folder.write("in.gz", input)))->read_text(kMostUnpacked);
    require(!expected || plain == *expected, "the same bytes as zlib gives");
  } catch (const Error& error) {
    require(!expected, std::string("what zlib reads is read, but ") + error.what());
    throw;
  }
}

void fuzz_bzip2(std::string_view input, const Scratch& folder) {
  bunzip2(open_file(folder.write("in.bz2", input)))->read_text(kMostUnpacked);
}

void fuzz_text_table(std::string_view input, const Scratch& folder) {
  const auto is_header = [](const TableRow& row) {
    return std::ranges::count(row.cells, "id", column_key) > 0;
  };
  TextTable table(folder.write("sheet.csv", input),
                  {.is_header = is_header, .needs_header = true, .holds_names = true});
  RowSplitter commas(',', true);
  for (std::size_t previous_line = 0; table.next(); previous_line = table.row().line) {
    const TableRow& row = table.row();
    require(row.line > previous_line, "rows come in order");
    if (row.kind != RowKind::values) continue;
    require(table.header().empty() || row.cells.size() <= table.header().size(), "values fit their header");
    std::string quoted;
    for (const std::string_view cell : row.cells) {
      std::string doubled(cell);
      replace_all(doubled, "\"", "\"\"");
      quoted += (quoted.empty() ? "\"" : ",\"") + doubled + '"';
    }
    TableRow again;
    commas.split(quoted, again);
    require(again.cells == row.cells, "quoted cells come back as they were");
  }
}

void fuzz_numbers(std::string_view input, const Scratch& folder) {
  const Path path = folder.write("points.txt", input);
  std::size_t previous_line = 0;
  read_number_rows(path, [&](std::span<const double> row, std::size_t line) {
    require(!row.empty() && line >= previous_line, "rows hold numbers, and come in order");
    previous_line = line;
  });
  for (const Point& point : mri::read_points(path)) require(is_finite(to_vec3(point)), "a point is finite");
}

/// An MRtrix table, or a bval and then a bvec, for a scan of seven volumes.
void fuzz_gradients(std::string_view input, const Scratch& folder) {
  const mri::ImageHeader scan{.path = "scan.nii", .image = {.grid = {.size = {1, 1, 1}}, .volumes = 7}};
  const std::vector<std::string_view> files = files_in(input);
  const Path first = folder.write("first", files.front());
  const mri::GradientTable table =
      files.size() == 1 ? mri::read_mrtrix_gradients(first, scan, {})
                        : mri::read_fsl_gradients(first, folder.write("bvec", files[1]), scan, {});
  check_table(table.gradients, scan.image.volumes);
}

void fuzz_response(std::string_view input, const Scratch& folder) {
  const Response shells = mri::read_response(folder.write("response.txt", input)).response;
  require(!shells.empty() && std::ranges::none_of(shells, &std::vector<double>::empty), "shells have terms");
  for (const std::vector<double>& shell : shells) {
    for (const double term : shell) require(std::isfinite(term), "a term is finite");
  }
}

void fuzz_weights(std::string_view input, const Scratch& folder) {
  // Only a long file is read as a stream, so every other input follows a long row.
  std::string text;
  while (input.size() % 2 == 1 && text.size() < 66'000) text += "0.2500000000000000000000000000000 ";
  const std::vector<double> weights = mri::read_weights(folder.write("in.txt", text.append(input))).values;
  require(std::ranges::all_of(weights, mri::is_weight), "weights are finite, and not negative");
  Outputs outputs(false);
  mri::write_weights(outputs.create(folder / "copy.txt"), weights);
  outputs.commit();
  require(mri::read_weights(folder / "copy.txt").values == weights, "weights come back");
}

void fuzz_region(std::string_view input, const Scratch& /*folder*/) {
  // A command line holds no NUL, and the parser looks for a file of this name, which must not be elsewhere.
  if (input.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos) throw Error("not tried");
  const auto parsed = mri::parse_region(input);
  if (const Region* region = std::get_if<Region>(&parsed)) {
    mri::RegionTest(*region).touches(std::array{Point{0, 0, 0}, Point{1, 2, 3}});
    mri::rasterised(*region, {.size = {3, 4, 5}});
  }
}

void fuzz_labels(std::string_view input, const Scratch& folder) {
  for (const auto& [label, name] : mri::read_label_table(folder.write("labels.txt", input)))
    require(!name.empty(), "a label has a name");
}

void check_batch(const mri::FibreHeader& header, const FibreBatch& batch, const mri::FieldValues& values) {
  require(batch.offsets.front() == 0 && std::ranges::is_sorted(batch.offsets) &&
              batch.offsets.back() == batch.points.size(),
          "fibres lie end to end");
  for (const Point& point : batch.points) require(is_finite(to_vec3(point)), "a point is finite");
  for (std::size_t index = 0; index < header.fields.size(); ++index) {
    const mri::FibreField& field = header.fields[index];
    require(values[index].size() == field.width * (field.on_points ? batch.points.size() : batch.size()),
            "a field fits its batch");
  }
}

/// Reads the fibres, writes them in the format that `choice` picks, and reads that back.
void convert_fibres(const Path& path, const Scratch& folder, std::size_t choice) {
  constexpr std::array kCopies{"copy.tck", "copy.trk", "copy.trx", "copy.vtk", "copy.vtp", "copy.dat"};
  const Execution execution;
  const std::unique_ptr<mri::FibreReader> reader = mri::open_fibres(path, execution, {mri::VtkSpace::lps});
  if (reader->header().grid) check_grid(*reader->header().grid);
  const Path copy = folder / kCopies[choice % kCopies.size()];
  Outputs outputs(false);
  const std::unique_ptr<mri::FibreWriter> writer =
      mri::make_fibre_writer(outputs.create(copy), reader->header(), execution);
  FibreBatch batch;
  for (mri::FieldValues values; reader->read(batch, &values); writer->write(batch, values)) {
    check_batch(reader->header(), batch, values);
    if (writer->points() + writer->fibres() > kMostUnpacked / 16) return;
  }
  writer->finish();
  outputs.commit();

  std::uint64_t points = 0;
  try {
    const std::unique_ptr<mri::FibreReader> again = mri::open_fibres(copy, execution);
    for (mri::FieldValues values; again->read(batch, &values);) points += batch.points.size();
  } catch (const Error& error) {
    require(false, std::string("what was written can be read, but ") + error.what());
  }
  require(points == writer->points(), "a copy holds every point");
}

void fuzz_fibres(std::string_view input, const Scratch& folder, std::string_view name) {
  convert_fibres(folder.write(name, input), folder, input.size());
}

/// A zip's checksums would hide the arrays from the search, so here each file is its name, a line end
/// and its bytes.
void fuzz_trx_folder(std::string_view input, const Scratch& folder) {
  std::filesystem::create_directory(folder / "in.trx");
  for (const std::string_view file : files_in(input)) {
    const std::size_t end = file.find('\n');
    if (end == std::string_view::npos || file.substr(0, end).find("..") != std::string_view::npos)
      throw Error("not tried");
    const std::string name = "in.trx/" + std::string(file.substr(0, std::min<std::size_t>(end, 200)));
    std::error_code ignored;
    std::filesystem::create_directory((folder / name).parent_path(), ignored);
    folder.write(name, file.substr(end + 1));
  }
  convert_fibres(folder / "in.trx", folder, input.size());
}

constexpr std::array<Target, 32> kTargets{{
    {"nifti", [](std::string_view input, const Scratch& folder) { fuzz_image(input, folder, "in.nii"); }},
    {"nrrd", [](std::string_view input, const Scratch& folder) { fuzz_image(input, folder, "in.nrrd"); }},
    {"mif", fuzz_mif},
    {"sidecar", fuzz_sidecar},
    {"gzip", fuzz_gzip},
    {"bzip2", fuzz_bzip2},
    {"sequences", fuzz_sequences},
    {"dna_index", fuzz_dna_index},
    {"text_table", fuzz_text_table},
    {"numbers", fuzz_numbers},
    {"gradients", fuzz_gradients},
    {"response", fuzz_response},
    {"weights", fuzz_weights},
    {"region", fuzz_region},
    {"picture", fuzz_picture},
    {"avi", fuzz_avi},
    {"timestamps", fuzz_timestamps},
    {"labels", fuzz_labels},
    {"fib", fuzz_fib},
    {"tt", fuzz_tt},
    {"frame_table", fuzz_frame_table},
    {"exam_json", fuzz_exam_json},
    {"capsule_model", fuzz_capsule_model},
    {"svm_text", fuzz_svm_text},
    {"manifest", fuzz_manifest},
    {"tck", [](std::string_view input, const Scratch& folder) { fuzz_fibres(input, folder, "in.tck"); }},
    {"trk", [](std::string_view input, const Scratch& folder) { fuzz_fibres(input, folder, "in.trk"); }},
    {"trx", [](std::string_view input, const Scratch& folder) { fuzz_fibres(input, folder, "in.trx"); }},
    {"trx_folder", fuzz_trx_folder},
    {"vtk", [](std::string_view input, const Scratch& folder) { fuzz_fibres(input, folder, "in.vtk"); }},
    {"vtp", [](std::string_view input, const Scratch& folder) { fuzz_fibres(input, folder, "in.vtp"); }},
    {"dat", [](std::string_view input, const Scratch& folder) { fuzz_fibres(input, folder, "in.dat"); }},
}};

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

bool accepts(const Target& target, std::string_view input) {
  try {
    target.run(input, Scratch());
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tracta::fuzz
