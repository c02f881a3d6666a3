// gnuplot's data: `x y z` a line, blank lines between fibres, and comments after #.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_reader.hpp"
#include "base/math/algebra.hpp"
#include "mri/tract_io/fibre_formats.hpp"
#include "mri/tract_io/fibre_properties.hpp"

namespace tracta::mri {
namespace {

class DatReader final : public FibreReader {
 public:
  DatReader(const Path& path, const Execution& execution) : execution_(execution), input_(open_file(path)) {
    header_.format = "gnuplot text";
    if (input_.peek(1).empty()) throw damaged_file_error(path, "it is empty");
    if (input_.peek(4096).find('\0') != std::string_view::npos) {
      throw file_error(path, "it is not plain UTF-8 text", "Save it as UTF-8, with x y z on each line");
    }
    input_.skip_byte_order_mark();
    header_.properties = peek_property_comments(input_);
  }

 private:
  void fill(FibreBatch& batch, FieldValues* /*values*/) override {
    while (true) {
      const std::optional<std::string_view> line = input_.line();
      ++line_number_;
      const bool is_gap = !line || trimmed(*line, " \t\r,;\"").empty();
      if (!is_gap) {
        read_line(*line, batch);
        continue;
      }
      if (batch.points.size() > batch.offsets.back()) batch.end_fibre();
      if (!line && seen_title_ && !seen_point_) throw wrong_format_error(input_.path());
      if (!line || is_full(batch)) return;
    }
  }

  Error line_error(std::string_view cause, std::string_view cure) const {
    return file_error(input_.path(), fmt::format("line {} {}", line_number_, cause), cure);
  }

  void read_line(std::string_view line, FibreBatch& batch) {
    if (trimmed(line).find('\r') != std::string_view::npos) {
      throw line_error("ends with a bare carriage return", "Save the file with LF or CRLF line ends");
    }
    std::vector<std::string_view> cells = words(line.substr(0, line.find('#')), " \t\r;");
    if (cells.size() == 1) cells = words(cells[0], ",");
    if (cells.empty()) return;
    const auto number = [](std::string_view cell) { return parse_number(trimmed(cell, ",\"")); };
    const auto is_number = [&](std::string_view cell) { return number(cell).has_value(); };
    const auto has_digit = [](std::string_view cell) {
      return cell.find_first_of("0123456789") != std::string_view::npos;
    };
    const bool is_title = cells.size() < 3 ? !std::ranges::all_of(cells, is_number)
                                           : !std::all_of(cells.begin(), cells.begin() + 3, has_digit);
    if (!seen_point_ && is_title && !is_number(cells[0])) {
      seen_title_ = true;
      return;
    }
    if (cells.size() < 3) throw line_error("has fewer than three numbers", "Give x y z on each line");
    Vec3 world{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::optional<double> value = number(cells[axis]);
      if (!value || !std::isfinite(static_cast<float>(*value))) {
        throw line_error(fmt::format("has {}, which is not a finite number", excerpt(cells[axis])),
                         "Write numbers with a decimal point, and start a comment with #");
      }
      world[axis] = *value;
    }
    if (cells.size() > 3 && !std::exchange(seen_more_columns_, true)) {
      warn(execution_,
           fmt::format("{}: line {} has more than three columns. The first three are taken as x y z.",
                       input_.path().string(), line_number_));
    }
    seen_point_ = true;
    batch.points.push_back(to_point(world));
    check_fibre_points(input_.path(), batch.points.size() - batch.offsets.back());
  }

  const Execution& execution_;
  ByteReader input_;
  std::uint64_t line_number_ = 0;
  bool seen_title_ = false;
  bool seen_point_ = false;
  bool seen_more_columns_ = false;
};

class DatWriter final : public FibreWriter {
 public:
  explicit DatWriter(OutputFile& file) : file_(file) { file_.write("# x y z in world RAS millimetres\n"); }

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
