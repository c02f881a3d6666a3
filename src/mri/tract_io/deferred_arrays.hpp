#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "mri/tract_io/fibre_file.hpp"

namespace tracta::mri {

/// What .trx, .vtk and .vtp store after the last point: where each fibre ends, and the fields. Until
/// then it waits in a nameless file beside the output, so memory does not grow with the fibres.
class DeferredArrays {
 public:
  using Sink = std::function<void(std::string_view bytes)>;

  /// A field is kept in its own type, and a group as the uint32 numbers of its members.
  /// `execution` may cancel the replays.
  DeferredArrays(Path output, std::vector<FibreField> fields, bool big_endian, const Execution& execution);
  ~DeferredArrays();
  DeferredArrays(const DeferredArrays&) = delete;
  DeferredArrays& operator=(const DeferredArrays&) = delete;

  void add(const FibreBatch& batch, const FieldValues& values);

  const std::vector<FibreField>& fields() const { return fields_; }
  std::uint64_t field_bytes(std::size_t field) const;
  void replay_field(std::size_t field, const Sink& sink) const;
  /// For each fibre, the int64 number of points up to its end.
  void replay_ends(const Sink& sink) const { replay_field(fields_.size(), sink); }
  /// The numbers from 0 up to that of the points, as int64.
  void replay_point_numbers(const Sink& sink) const;

 private:
  struct Array {
    /// Where in the file each full block lies.
    std::vector<std::uint64_t> blocks;
    std::string tail;
  };
  void spill(Array& array);

  Path output_;
  std::vector<FibreField> fields_;
  bool big_endian_;
  Execution execution_;
  /// The fields, and then the ends.
  std::vector<Array> arrays_;
  std::uint64_t fibres_ = 0;
  std::uint64_t points_ = 0;
  int descriptor_ = -1;
  std::uint64_t file_bytes_ = 0;
};

/// The same fields with each group as plain zeros and ones, for formats that have no groups.
std::vector<FibreField> without_groups(std::vector<FibreField> fields);

}  // namespace tracta::mri
