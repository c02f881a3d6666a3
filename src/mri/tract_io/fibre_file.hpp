// Streams of fibres from and to files, in world RAS millimetres whatever the format.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/core/outputs.hpp"
#include "tracta/execution.hpp"
#include "tracta/fibres.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// Those under which fibres can be written, without their dots. The first is the default.
std::vector<std::string> fibre_suffixes();
/// The same, for help and messages.
extern const std::string kFibreExtensions;

/// Where x, y and z grow in a .vtk or .vtp file that does not say. `any` takes the points as they are stored,
/// for work that does not depend on where they lie.
enum class VtkSpace { ras, lps, any };
inline constexpr std::array<std::string_view, 2> kVtkSpaceNames{"ras", "lps"};

/// What places the points of a file that does not say where they lie.
struct FibrePlacement {
  /// `any` also takes a .trk file that has no matrix.
  std::optional<VtkSpace> vtk_space;
  /// Of the scan in which the fibres of such a .trk file were tracked.
  std::optional<Grid> grid;
};

/// Keys and values that tell how fibres were made, as in the header of a .tck file. A key may repeat.
using FibreProperties = std::vector<std::pair<std::string, std::string>>;

/// A quantity that a file holds for each point, or for each fibre.
struct FibreField {
  std::string name;
  /// Numbers for each point or fibre.
  std::size_t width = 1;
  SampleType type = SampleType::float32;
  bool on_points = true;
  /// A named set of fibres, as .trx has them: 1 on its members and 0 on the others.
  bool is_group = false;

  bool operator==(const FibreField&) const = default;
};

/// For each field, its numbers for one batch.
using FieldValues = std::vector<std::vector<double>>;

/// What a file holds beside its fibres.
struct FibreHeader {
  /// Of the image that the fibres came from.
  std::optional<Grid> grid;
  std::vector<FibreField> fields;
  /// Every format keeps them, though .trk has room for only some.
  FibreProperties properties;
  /// How many fibres the file claims, if it says.
  std::optional<std::uint64_t> count;
  /// The names of what else it holds, which no reader gives.
  std::vector<std::string> unread;
  /// As people know it, such as "TrackVis .trk".
  std::string format;
  /// False where the points lie as the caller's FibrePlacement says.
  bool states_axes = true;
  /// Asks a .vtk writer for version 5.1, which MRtrix3 and VTK before 9 cannot read.
  bool vtk_5_1 = false;
};

class FibreReader {
 public:
  virtual ~FibreReader() = default;

  const FibreHeader& header() const { return header_; }

  /// Replaces `batch` with the next 16,000 points or so, in whole fibres. Every point is
  /// finite; a fibre may have none. Returns false, with an empty batch, at the end of the file.
  /// Give `values` on every call or on none.
  bool read(FibreBatch& batch, FieldValues* values = nullptr);

 protected:
  /// Adds to an empty batch until it is full or the file ends.
  virtual void fill(FibreBatch& batch, FieldValues* values) = 0;

  FibreHeader header_;
};

class FibreWriter {
 public:
  virtual ~FibreWriter() = default;

  /// `values` holds the fields of the header that the writer was made with.
  void write(const FibreBatch& batch, const FieldValues& values = {});
  /// Call it once, after the last batch. A file without fibres is valid.
  virtual void finish() = 0;

  std::uint64_t fibres() const { return fibres_; }
  std::uint64_t points() const { return points_; }

 protected:
  /// The counts above do not include this batch yet.
  virtual void append(const FibreBatch& batch, const FieldValues& values) = 0;

 private:
  std::uint64_t fibres_ = 0;
  std::uint64_t points_ = 0;
};

/// Whether the name ends, in any letter case, as a fibre file's does, with or without .gz.
bool has_fibre_extension(const Path& path);

/// Throws UsageError unless fibres can be written under this name.
void check_fibre_extension(const Path& path);

/// Refuses a pipe, for work that opens the file more than once.
void check_fibres_can_be_reread(const Path& path);

/// `execution` receives warnings, and must outlive the reader. It refuses a file whose points neither the
/// file itself nor `placement` can place.
std::unique_ptr<FibreReader> open_fibres(const Path& path, const Execution& execution,
                                         const FibrePlacement& placement = {});

/// What a writer has finished in a file that has yet to take its name.
std::unique_ptr<FibreReader> open_staged_fibres(const OutputFile& file, const Execution& execution);

/// Writes the format that the file's destination names. .trk and .trx record `reference`.
std::unique_ptr<FibreWriter> make_fibre_writer(OutputFile& file, const std::optional<Grid>& reference = {});

/// The same, with the header's fields. Warns of each that the format cannot hold.
std::unique_ptr<FibreWriter> make_fibre_writer(OutputFile& file, const FibreHeader& header,
                                               const Execution& execution);

}  // namespace tracta::mri
