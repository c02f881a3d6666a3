#include "mri/tract_io/fibre_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/io/suffixes.hpp"
#include "mri/tract_io/fibre_formats.hpp"
#include "mri/tract_io/gzipped_fibres.hpp"

namespace tracta::mri {
namespace {

struct FibreFormat {
  std::string_view suffix;
  OpenPlacedFibres* open;
  MakeFibreWriter* make_writer;
  /// Whether its reader goes through the file once, and so unpacks a gzipped one by itself.
  bool streams = false;
};

/// For a format whose axes are fixed.
template <OpenFibres* Open>
std::unique_ptr<FibreReader> in_ras(const Path& path, const Execution& execution,
                                    const FibrePlacement& /*placement*/) {
  return Open(path, execution);
}

constexpr std::array kFibreFormats{
    FibreFormat{"tck", in_ras<open_tck>, make_tck_writer, true},
    FibreFormat{"trk", open_trk, make_trk_writer, true},
    FibreFormat{"trx", in_ras<open_trx>, make_trx_writer},
    FibreFormat{"vtk", open_vtk, make_vtk_writer},
    FibreFormat{"vtp", open_vtp, make_vtp_writer},
    FibreFormat{"dat", in_ras<open_dat>, make_dat_writer},
};

const FibreFormat* fibre_format_of(const Path& path) {
  const auto* format = std::ranges::find_if(
      kFibreFormats, [&](const FibreFormat& row) { return has_suffix(path, row.suffix); });
  return format == kFibreFormats.end() ? nullptr : format;
}

}  // namespace

std::vector<std::string> fibre_suffixes() {
  std::vector<std::string> suffixes(kFibreFormats.size());
  std::ranges::transform(kFibreFormats, suffixes.begin(), &FibreFormat::suffix);
  return suffixes;
}

const std::string kFibreExtensions = suffixes_in_words(fibre_suffixes());

bool FibreReader::read(FibreBatch& batch, FieldValues* values) {
  batch.clear();
  if (values != nullptr) {
    values->resize(header_.fields.size());
    for (std::vector<double>& field : *values) field.clear();
  }
  fill(batch, values);
  return batch.size() > 0;
}

void FibreWriter::write(const FibreBatch& batch, const FieldValues& values) {
  append(batch, values);
  fibres_ += batch.size();
  points_ += batch.points.size();
}

bool has_fibre_extension(const Path& path) { return fibre_format_of(without_gz(path)) != nullptr; }

void check_fibre_extension(const Path& path) {
  if (fibre_format_of(path) != nullptr) return;
  throw UsageError(
      fmt::format("{}: this name gives no fibre format. End it with {}.", path.string(), kFibreExtensions));
}

void check_fibres_can_be_reread(const Path& path) {
  if (std::error_code missing; !is_directory(path, missing)) file_bytes(path);
}

std::unique_ptr<FibreReader> open_fibres(const Path& path, const Execution& execution,
                                         const FibrePlacement& placement) {
  const FibreFormat* format = fibre_format_of(without_gz(path));
  if (format == nullptr) {
    throw file_error(path, "this is not the name of a fibre file",
                     fmt::format("Give a {}", kFibreExtensions));
  }
  if (format->streams || !has_suffix(path, "gz")) return format->open(path, execution, placement);
  return open_unpacked_copy(path, execution, [&](const Path& copy, const Execution& renaming) {
    return format->open(copy, renaming, placement);
  });
}

std::unique_ptr<FibreReader> open_staged_fibres(const OutputFile& file, const Execution& execution) {
  return fibre_format_of(file.destination())->open(file.staged(), execution, {});
}

std::unique_ptr<FibreWriter> make_fibre_writer(OutputFile& file, const std::optional<Grid>& reference) {
  return make_fibre_writer(file, {.grid = reference}, {});
}

std::unique_ptr<FibreWriter> make_fibre_writer(OutputFile& file, const FibreHeader& header,
                                               const Execution& execution) {
  check_fibre_extension(file.destination());
  return fibre_format_of(file.destination())->make_writer(file, header, execution);
}

}  // namespace tracta::mri
