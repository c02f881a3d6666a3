#include "mri/tract_io/fibre_arrays.hpp"

#include <algorithm>
#include <limits>

#include "mri/tract_io/fibre_formats.hpp"

namespace tracta::mri {
namespace {

Error bad_index_error(const Path& path) {
  return damaged_file_error(path, "its fibres name points or data that it does not hold");
}

/// The numbers of one array, by row.
template <class Real>
class RowReader {
 public:
  RowReader(const Path& path, const StoredArray& array) : path_(path), array_(array) {
    if (array.width == 0 || array.rows > std::numeric_limits<std::uint64_t>::max() / array.width) {
      throw bad_index_error(path);
    }
  }

  void append(std::uint64_t first, std::uint64_t rows, std::vector<Real>& values) {
    if (rows == 0) return;
    if (first > array_.rows || rows > array_.rows - first) throw bad_index_error(path_);
    if (first < next_row_ && whole_.empty()) {
      input_.reset();
      next_row_ = 0;
      stream(0, array_.rows, whole_);
    }
    if (whole_.empty()) {
      stream(first, rows, values);
    } else {
      const Real* const start = whole_.data() + first * array_.width;
      values.insert(values.end(), start, start + rows * array_.width);
    }
  }

  /// The next rows, which must be whole numbers from 0.
  std::span<const Real> next_indices(std::uint64_t rows) {
    indices_.clear();
    append(next_row_, rows, indices_);
    const auto is_index = [](Real value) {
      return value >= 0 && value < 0x1p53 && static_cast<Real>(static_cast<std::int64_t>(value)) == value;
    };
    if (!std::ranges::all_of(indices_, is_index)) throw bad_index_error(path_);
    return indices_;
  }
  std::uint64_t next_index() { return static_cast<std::uint64_t>(next_indices(1)[0]); }
  bool at_end() const { return next_row_ == array_.rows; }

 private:
  void stream(std::uint64_t first, std::uint64_t rows, std::vector<Real>& values) {
    constexpr std::size_t kStretch = 4096;
    if (!input_) input_.emplace(array_.open(), std::min<std::uint64_t>(array_.rows, kStretch) * 16);
    skip_numbers(*input_, array_.format, (first - next_row_) * array_.width);
    // A stretch at a time, so that memory follows what the file holds and not what it claims.
    for (std::uint64_t left = rows * array_.width; left > 0;) {
      const std::size_t count = std::min<std::uint64_t>(left, kStretch);
      values.resize(values.size() + count);
      read_numbers(*input_, array_.format, std::span(values).last(count));
      left -= count;
    }
    next_row_ = first + rows;
  }

  const Path& path_;
  const StoredArray& array_;
  std::optional<ByteReader> input_;
  std::uint64_t next_row_ = 0;
  std::vector<Real> whole_;
  std::vector<Real> indices_;
};

/// Rows that follow one another.
struct RowRun {
  std::uint64_t first;
  std::uint64_t rows;
};

class PieceReader {
 public:
  PieceReader(const Path& path, const FibreHeader& header, const FibreArrays& arrays)
      : path_(path),
        header_(header),
        arrays_(arrays),
        points_(path, arrays.points),
        lines_(path, arrays.lines),
        members_(arrays.fields.size()) {
    if (arrays.points.width != 3 || arrays.lines.width != 1) throw bad_index_error(path);
    if (arrays.connectivity) connectivity_.emplace(path, *arrays.connectivity);
    for (const StoredArray& field : arrays.fields) fields_.emplace_back(path, field);
    if (arrays.form == FibreArrays::Lines::starts && lines_.next_index() != 0) throw bad_index_error(path);
  }

  bool at_end() const { return next_fibre_ == arrays_.fibres; }

  void fill(FibreBatch& batch, FieldValues* values) {
    runs_.clear();
    const std::uint64_t first_fibre = next_fibre_;
    for (; !at_end() && batch.offsets.back() + batch.size() < kBatchPoints; ++next_fibre_) {
      batch.offsets.push_back(batch.offsets.back() + plan_fibre());
    }
    if (at_end() && !(connectivity_ ? connectivity_->at_end() : all_rows_visited())) {
      throw damaged_file_error(path_, "its fibres end before their points do");
    }
    read_points(batch);
    for (std::size_t i = 0; values != nullptr && i < fields_.size(); ++i) {
      if (header_.fields[i].is_group) {
        read_group(i, first_fibre, batch.size(), (*values)[i]);
      } else if (header_.fields[i].on_points) {
        for (const RowRun& run : runs_) fields_[i].append(run.first, run.rows, (*values)[i]);
      } else {
        fields_[i].append(arrays_.first_fibre_row + first_fibre, batch.size(), (*values)[i]);
      }
    }
  }

 private:
  bool all_rows_visited() const {
    return arrays_.form == FibreArrays::Lines::counted ? lines_.at_end() : visited_ == arrays_.points.rows;
  }

  /// Notes the next fibre's rows, and returns how many they are.
  std::uint64_t plan_fibre() {
    const bool counted = arrays_.form == FibreArrays::Lines::counted;
    const bool lacks_last_end = !counted && !connectivity_ && lines_.at_end();
    std::uint64_t count = lacks_last_end ? arrays_.points.rows : lines_.next_index();
    if (!counted) {
      if (count < visited_) throw bad_index_error(path_);
      count -= visited_;
    }
    check_fibre_points(path_, count);
    if (counted || connectivity_) {
      for (const double row : (counted ? lines_ : *connectivity_).next_indices(count)) {
        visit(static_cast<std::uint64_t>(static_cast<std::int64_t>(row)), 1);
      }
    } else {
      visit(visited_, count);
    }
    visited_ += count;
    return count;
  }

  void visit(std::uint64_t first, std::uint64_t rows) {
    if (!runs_.empty() && runs_.back().first + runs_.back().rows == first) {
      runs_.back().rows += rows;
    } else {
      runs_.push_back({first, rows});
    }
  }

  void read_points(FibreBatch& batch) {
    coordinates_.clear();
    for (const RowRun& run : runs_) points_.append(run.first, run.rows, coordinates_);
    const auto* const points = reinterpret_cast<const Point*>(coordinates_.data());
    batch.points.assign(points, points + coordinates_.size() / 3);
    if (count_finite(batch.points) < batch.points.size()) throw non_finite_point_error(path_);
    if (arrays_.is_lps) {
      for (Point& point : batch.points) point = {-point.x, -point.y, point.z};
    }
  }

  void read_group(std::size_t field, std::uint64_t first_fibre, std::size_t fibres,
                  std::vector<double>& values) {
    std::vector<double>& members = members_[field];
    if (first_fibre == 0) {
      RowReader<double> list(path_, arrays_.fields[field]);
      const std::span<const double> listed = list.next_indices(arrays_.fields[field].rows);
      members.assign(listed.begin(), listed.end());
      std::ranges::sort(members);
      if (!members.empty() && members.back() >= static_cast<double>(arrays_.fibres))
        throw bad_index_error(path_);
    }
    values.assign(fibres, 0);
    const auto first = static_cast<double>(first_fibre);
    for (auto member = std::ranges::lower_bound(members, first);
         member != members.end() && *member - first < static_cast<double>(fibres); ++member) {
      values[static_cast<std::size_t>(*member - first)] = 1;
    }
  }

  const Path& path_;
  const FibreHeader& header_;
  const FibreArrays& arrays_;
  RowReader<float> points_;
  RowReader<double> lines_;
  std::optional<RowReader<double>> connectivity_;
  std::vector<RowReader<double>> fields_;
  /// Of each field that is a group, in order.
  std::vector<std::vector<double>> members_;
  std::uint64_t next_fibre_ = 0;
  /// Points in the fibres so far.
  std::uint64_t visited_ = 0;
  std::vector<RowRun> runs_;
  std::vector<float> coordinates_;
};

class ArraysReader final : public FibreReader {
 public:
  ArraysReader(Path path, FibreHeader header, std::vector<FibreArrays> pieces)
      : path_(std::move(path)), pieces_(std::move(pieces)) {
    header_ = std::move(header);
    check_field_count(path_, header_.fields.size());
    std::erase_if(pieces_, [](const FibreArrays& piece) { return piece.fibres == 0; });
    header_.count = 0;
    for (const FibreArrays& piece : pieces_) *header_.count += piece.fibres;
  }

 private:
  void fill(FibreBatch& batch, FieldValues* values) override {
    if (!piece_ || piece_->at_end()) {
      if (next_piece_ == pieces_.size()) return;
      piece_.emplace(path_, header_, pieces_[next_piece_++]);
    }
    piece_->fill(batch, values);
  }

  Path path_;
  std::vector<FibreArrays> pieces_;
  std::size_t next_piece_ = 0;
  std::optional<PieceReader> piece_;
};

}  // namespace

std::unique_ptr<FibreReader> read_fibre_arrays(const Path& path, FibreHeader header,
                                               std::vector<FibreArrays> pieces) {
  return std::make_unique<ArraysReader>(path, std::move(header), std::move(pieces));
}

}  // namespace tracta::mri
