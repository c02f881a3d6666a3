// MRtrix3's tracks: a text header, then world points, with NaNs after each fibre and infinities last.
#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "base/core/limits.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/byte_reader.hpp"
#include "mri/tract_io/fibre_formats.hpp"
#include "mri/tract_io/fibre_properties.hpp"
#include "mri/tract_io/gzipped_fibres.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kTckMagic = "mrtrix tracks";

class TckReader final : public FibreReader {
 public:
  TckReader(const Path& path, const Execution& execution)
      : execution_(execution), input_(open_unpacking(path)) {
    header_.format = "MRtrix .tck";
    read_header();
  }

 private:
  void read_header() {
    if (!input_.peek(kTckMagic.size()).starts_with(kTckMagic)) throw wrong_format_error(input_.path());
    input_.line();
    std::string datatype;
    std::optional<std::int64_t> offset;
    while (true) {
      const auto line = input_.line();
      if (!line || input_.position() > kMaxHeaderBytes) {
        throw damaged_file_error(input_.path(), "its header has no END in the first 16 MiB");
      }
      if (trimmed(*line) == "END") break;
      const std::size_t colon = line->find(':');
      if (colon == std::string_view::npos) continue;
      const std::string_view key = trimmed(line->substr(0, colon));
      const std::string_view value = trimmed(line->substr(colon + 1));
      const std::string name = lower_case(key);
      if (name == "datatype") {
        datatype = lower_case(value);
      } else if (name == "file") {
        offset = value.starts_with('.') ? parse_integer(trimmed(value.substr(1))) : std::nullopt;
      } else if (name == "count") {
        if (const auto count = parse_integer(value); count && *count >= 0) header_.count = *count;
      } else {
        add_property_line(header_.properties, *line);
      }
    }
    is_double_ = datatype.starts_with("float64");
    big_endian_ = datatype.ends_with("be");
    if (datatype != fmt::format("float{}{}", is_double_ ? 64 : 32, big_endian_ ? "be" : "le")) {
      throw damaged_file_error(input_.path(), "its datatype is not Float32 or Float64, LE or BE");
    }
    if (!offset || std::cmp_less(*offset, input_.position())) {
      throw damaged_file_error(input_.path(),
                               "its header lacks a line 'file: . OFFSET' that points past END");
    }
    input_.skip(static_cast<std::uint64_t>(*offset) - input_.position());
  }

  template <class Real>
  std::size_t decode(std::string_view bytes) {
    stored_.resize(bytes.size() / (3 * sizeof(Real)));
    const auto coordinate = [&](std::size_t index) {
      return static_cast<float>(load_number<Real>(&bytes[index * sizeof(Real)], big_endian_));
    };
    for (std::size_t i = 0; i < stored_.size(); ++i) {
      stored_[i] = {coordinate(3 * i), coordinate(3 * i + 1), coordinate(3 * i + 2)};
    }
    return stored_.size() * 3 * sizeof(Real);
  }

  bool read_more() {
    const std::string_view bytes = input_.peek(3 * sizeof(double));
    if (!is_double_ && !big_endian_ && reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(Point) == 0) {
      waiting_ = {reinterpret_cast<const Point*>(bytes.data()), bytes.size() / sizeof(Point)};
      input_.consume(waiting_.size_bytes());
    } else {
      input_.consume(is_double_ ? decode<double>(bytes) : decode<float>(bytes));
      waiting_ = stored_;
    }
    return !waiting_.empty();
  }

  void fill(FibreBatch& batch, FieldValues* /*values*/) override {
    while (!ended_) {
      if (waiting_.empty() && !read_more()) {
        if (batch.points.size() > batch.offsets.back() || header_.count != fibres_) {
          throw early_end_error(input_.path());
        }
        ended_ = true;
        return;
      }
      const auto mark = waiting_.begin() + static_cast<std::ptrdiff_t>(count_finite(waiting_));
      batch.points.insert(batch.points.end(), waiting_.begin(), mark);
      check_fibre_points(input_.path(), batch.points.size() - batch.offsets.back());
      waiting_ = {mark, waiting_.end()};
      if (waiting_.empty()) continue;
      waiting_ = waiting_.subspan(1);
      take_mark(*mark, batch);
      if (is_full(batch)) return;
    }
  }

  void take_mark(const Point& mark, FibreBatch& batch) {
    ended_ = std::isinf(mark.x) && std::isinf(mark.y) && std::isinf(mark.z);
    if (!ended_ && !(std::isnan(mark.x) && std::isnan(mark.y) && std::isnan(mark.z))) {
      throw non_finite_point_error(input_.path());
    }
    if (!ended_ || batch.points.size() > batch.offsets.back()) {
      batch.end_fibre();
      ++fibres_;
    }
    // A gzipped file's checksum is compared only at its very end.
    while (ended_ && !input_.peek(1).empty()) input_.consume(input_.peek(1).size());
    if (ended_ && header_.count && header_.count != fibres_) {
      warn(execution_, fmt::format("{}: its header counts {} fibres, but it holds {}.",
                                   input_.path().string(), *header_.count, fibres_));
    }
  }

  const Execution& execution_;
  ByteReader input_;
  bool is_double_ = false;
  bool big_endian_ = false;
  std::vector<Point> stored_;
  std::span<const Point> waiting_;
  std::uint64_t fibres_ = 0;
  bool ended_ = false;
};

class TckWriter final : public FibreWriter {
 public:
  TckWriter(OutputFile& file, const FibreHeader& header) : file_(file) {
    std::string text = fmt::format("{}\n", kTckMagic);
    for (const std::string& line : property_lines(header.properties)) text += line + "\n";
    text += "datatype: Float32LE\ncount: ";
    count_offset_ = text.size();
    text += count_text() + "\nfile: . ";
    // Leaves room for this number and END, and aligns the points.
    const std::size_t data_offset = (text.size() + 32) / 16 * 16;
    text += fmt::format("{}\nEND\n", data_offset);
    text.resize(data_offset);
    file_.write(text);
  }

  void finish() override {
    constexpr float kEnd = std::numeric_limits<float>::infinity();
    waiting_.push_back({kEnd, kEnd, kEnd});
    flush();
    file_.write_at(count_offset_, as_byte_span(count_text()));
  }

 private:
  std::string count_text() const { return fmt::format("{:012}", fibres()); }

  void append(const FibreBatch& batch, const FieldValues& /*values*/) override {
    constexpr float kGap = std::numeric_limits<float>::quiet_NaN();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::span<const Point> fibre = batch.fibre(i);
      waiting_.insert(waiting_.end(), fibre.begin(), fibre.end());
      waiting_.push_back({kGap, kGap, kGap});
      if (waiting_.size() >= kBatchPoints) flush();
    }
  }

  void flush() {
    file_.write(std::as_bytes(std::span(waiting_)));
    waiting_.clear();
  }

  OutputFile& file_;
  std::size_t count_offset_ = 0;
  std::vector<Point> waiting_;
};

}  // namespace

std::unique_ptr<FibreReader> open_tck(const Path& path, const Execution& execution) {
  return std::make_unique<TckReader>(path, execution);
}

std::unique_ptr<FibreWriter> make_tck_writer(OutputFile& file, const FibreHeader& header,
                                             const Execution& execution) {
  for (const FibreField& field : header.fields) {
    warn_of_lost_field(execution, file.destination(), field, ".tck holds only points");
  }
  return std::make_unique<TckWriter>(file, header);
}

}  // namespace tracta::mri
