// gnuplot's data: `x y z` a line, blank lines between fibres, and comments after #.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/core/progress.hpp"
#include "mri/tract_io/fibre_formats.hpp"
#include "mri/tract_io/fibre_properties.hpp"
#include "mri/volume_io/points_file.hpp"

namespace tracta::mri {
namespace {

ByteReader open_filled_file(const Path& path, FibreProperties& properties) {
  ByteReader input(open_file(path));
  if (input.peek(1).empty()) throw damaged_file_error(path, "it is empty");
  properties = peek_property_comments(input);
  return input;
}

class DatReader final : public FibreReader {
 public:
  DatReader(const Path& path, const Execution& execution)
      : execution_(execution),
        rows_(open_filled_file(path, header_.properties), {.max_numbers = 3, .max_bytes = UINT64_MAX}) {
    header_.format = "gnuplot text";
  }

 private:
  void fill(FibreBatch& batch, FieldValues* /*values*/) override {
    const TextTable& text = rows_.table().text();
    while (true) {
      const bool has_row = rows_.next();
      if (has_row && text.row().kind != RowKind::empty) {
        has_text_ |= text.row().kind == RowKind::values || text.row().kind == RowKind::title;
        if (rows_.point()) add_point(text, batch);
        continue;
      }
      if (batch.points.size() > batch.offsets.back()) batch.end_fibre();
      if (!has_row && has_text_ && !rows_.table().has_numbers()) throw wrong_format_error(text.path());
      if (!has_row || is_full(batch)) return;
    }
  }

  void add_point(const TextTable& text, FibreBatch& batch) {
    if (text.header().empty() && text.row().cells.size() > 3 && !std::exchange(seen_more_columns_, true)) {
      warn(execution_,
           fmt::format("{}: line {} has more than three columns. The first three are taken as x y z.",
                       text.path().string(), text.row().line));
    }
    batch.points.push_back(*rows_.point());
    check_fibre_points(text.path(), batch.points.size() - batch.offsets.back());
  }

  const Execution& execution_;
  PointTable rows_;
  bool has_text_ = false;
  bool seen_more_columns_ = false;
};

class DatWriter final : public FibreWriter {
 public:
  explicit DatWriter(OutputFile& file) : file_(file) { file_.write(kRasPointsLine); }

  void finish() override {}

 private:
  void append(const FibreBatch& batch, const FieldValues& /*values*/) override {
    // The shortest digits that give a float back, with a sign, a point, an exponent and a gap.
    constexpr std::size_t kNumberBytes = 16;
    text_.resize(batch.points.size() * 3 * kNumberBytes + batch.size() * 2);
    char* next = text_.data();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      for (const Point& point : batch.fibre(i)) {
        for (const float coordinate : {point.x, point.y, point.z}) {
          next = std::to_chars(next, next + kNumberBytes, coordinate).ptr;
          *next++ = ' ';
        }
        next[-1] = '\n';
      }
      // After a single blank line `splot` would join fibres of one length into a mesh.
      next = std::fill_n(next, 2, '\n');
    }
    file_.write(std::string_view(text_.data(), next));
  }

  OutputFile& file_;
  std::string text_;
};

}  // namespace

std::unique_ptr<FibreReader> open_dat(const Path& path, const Execution& execution) {
  return std::make_unique<DatReader>(path, execution);
}

std::unique_ptr<FibreWriter> make_dat_writer(OutputFile& file, const FibreHeader& header,
                                             const Execution& execution) {
  for (const FibreField& field : header.fields) {
    warn_of_lost_field(execution, file.destination(), field, ".dat holds only points");
  }
  file.write(property_comments(header.properties));
  return std::make_unique<DatWriter>(file);
}

}  // namespace tracta::mri
