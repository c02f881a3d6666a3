// VTK's legacy polydata: keywords and arrays, as text or big-endian. Version 5 parts lines by offsets.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "base/core/limits.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "mri/tract_io/deferred_arrays.hpp"
#include "mri/tract_io/fibre_arrays.hpp"
#include "mri/tract_io/fibre_formats.hpp"
#include "mri/tract_io/fibre_properties.hpp"

namespace tracta::mri {
namespace {

struct VtkType {
  std::string_view name;
  SampleType type;
};

/// The first name of each type is the one that is written.
constexpr std::array<VtkType, 17> kVtkTypes{{
    {"unsigned_char", SampleType::uint8},
    {"char", SampleType::int8},
    {"unsigned_short", SampleType::uint16},
    {"short", SampleType::int16},
    {"unsigned_int", SampleType::uint32},
    {"int", SampleType::int32},
    {"vtktypeuint64", SampleType::uint64},
    {"vtktypeint64", SampleType::int64},
    {"float", SampleType::float32},
    {"double", SampleType::float64},
    {"signed_char", SampleType::int8},
    {"vtkidtype", SampleType::int32},
    {"vtktypeint32", SampleType::int32},
    {"vtktypeuint32", SampleType::uint32},
    {"vtktypeuint8", SampleType::uint8},
    {"long", SampleType::int64},
    {"unsigned_long", SampleType::uint64},
}};

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const bool escaped = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(&text[i + 1], &text[i + 2] + 1, byte, 16).ptr == &text[i + 2] + 1;
    plain += escaped ? static_cast<char>(byte) : text[i];
    if (escaped) i += 2;
  }
  return plain;
}

/// Finds the arrays, without reading them.
class VtkScan {
 public:
  VtkScan(const Path& path, const Execution& execution)
      : path_(path), execution_(execution), file_bytes_(file_bytes(path)), input_(open_file(path)) {}

  std::unique_ptr<FibreReader> open(std::optional<VtkSpace> given) {
    read_preamble();
    while (next_statement()) read_section();
    if (!arrays_.points.open) throw damaged_file_error(path_, "it has no POINTS");
    if (!arrays_.lines.open && arrays_.points.rows > 0) {
      throw file_error(path_, "it has no LINES, so it is cut short or holds no fibres",
                       "Give a whole file of fibres");
    }
    if (space_.empty() && is_from_mrtrix_) space_ = "ras";
    arrays_.is_lps = arrays_.fibres > 0 && is_lps_vtk(path_, space_, given, header_, execution_);
    return read_fibre_arrays(path_, std::move(header_), {std::move(arrays_)});
  }

 private:
  void read_preamble() {
    constexpr std::string_view kMagic = "# vtk datafile version";
    if (lower_case(input_.peek(kMagic.size()).substr(0, kMagic.size())) != kMagic)
      throw wrong_format_error(path_);
    const double version = parse_number(trimmed(input_.line()->substr(kMagic.size()))).value_or(0);
    has_offsets_ = version >= 5;
    const std::string title = lower_case(input_.line().value_or(""));
    if (const std::size_t label = title.find("space="); label != std::string::npos)
      space_ = title.substr(label + 6, 3);
    // The title that tckconvert gives.
    is_from_mrtrix_ = trimmed(title) == "data values for tracks";
    if (!next_statement() || (keyword() != "ascii" && keyword() != "binary")) throw unexpected_statement();
    is_text_ = keyword() == "ascii";
    header_.format = fmt::format("VTK {:.1f}, {}", version, is_text_ ? "text" : "binary");
    expect("dataset");
    if (lower_case(word(1)) != "polydata") {
      throw file_error(path_, fmt::format("it holds {}, not POLYDATA", excerpt(word(1))),
                       "Save the fibres as polydata");
    }
  }

  /// Reads the next line that is neither empty nor part of an array's METADATA.
  bool next_statement() {
    bool in_metadata = false;
    while (const auto line = input_.line()) {
      const std::vector<std::string_view> parts = words(*line);
      statement_.assign(parts.begin(), parts.end());
      if (parts.empty()) {
        in_metadata = false;
      } else if (keyword() == "metadata" && parts.size() == 1) {
        in_metadata = true;
      } else if (in_metadata && keyword() == "component_names") {
        // A component without a name has an empty line.
        for (std::size_t i = 0; i < last_width_ && input_.line(); ++i) continue;
      } else if (!in_metadata) {
        return true;
      }
    }
    statement_.clear();
    return false;
  }

  void expect(std::string_view wanted) {
    if (!next_statement() || keyword() != wanted) throw unexpected_statement();
  }

  Error unexpected_statement() const {
    if (statement_.empty()) return early_end_error(path_);
    return damaged_file_error(
        path_, fmt::format("its line that begins {} is not valid there", excerpt(statement_[0])));
  }

  const std::string& word(std::size_t index) const {
    if (index >= statement_.size()) throw unexpected_statement();
    return statement_[index];
  }
  std::string keyword() const { return lower_case(word(0)); }

  std::uint64_t count(std::size_t index) const {
    const auto number = parse_integer(word(index));
    if (!number || *number < 0) throw unexpected_statement();
    return static_cast<std::uint64_t>(*number);
  }

  void skip_bytes(std::uint64_t bytes) {
    const std::uint64_t position = start_ + input_.position();
    if (position > file_bytes_ || bytes > file_bytes_ - position) throw early_end_error(path_);
    start_ = position + bytes;
    input_ = ByteReader(open_file(path_, start_), 4096);
  }

  /// Notes the array that begins here, and passes over it.
  StoredArray pass_array(std::string_view type_name, std::uint64_t rows, std::uint64_t width) {
    const auto* type = std::ranges::find(kVtkTypes, lower_case(type_name), &VtkType::name);
    if (type == kVtkTypes.end()) {
      throw file_error(path_, fmt::format("it has an array of the unknown type {}", excerpt(type_name)),
                       "Save it without that array");
    }
    if (width == 0 || width > kMaxHeaderBytes) throw unexpected_statement();
    if (rows > file_bytes_ / width) throw early_end_error(path_);
    check_field_count(path_, ++arrays_passed_);
    const auto open = [path = path_, offset = start_ + input_.position()] { return open_file(path, offset); };
    const NumberFormat format{type->type, is_text_ ? NumberFormat::Form::text : NumberFormat::Form::binary,
                              true};
    if (is_text_) {
      constexpr std::uint64_t kStretch = 1 << 20;
      for (std::uint64_t done = 0; done < rows * width; done += kStretch) {
        throw_if_cancelled(execution_);
        skip_numbers(input_, format, std::min(kStretch, rows * width - done));
      }
    } else {
      skip_bytes(rows * width * format.bytes());
    }
    last_width_ = width;
    return {open, format, width, rows};
  }

  /// A text has its length before it, in as many bytes as the first two bits say.
  std::string read_string() {
    if (is_text_) {
      const auto line = input_.line();
      if (!line) throw early_end_error(path_);
      return std::string(*line);
    }
    const auto first = static_cast<std::uint8_t>(input_.take(1)[0]);
    std::uint64_t length = first & 0x3fU;
    for (const char byte : input_.take((8U >> (first >> 6U)) - 1))
      length = length << 8U | static_cast<std::uint8_t>(byte);
    if (length > kMaxHeaderBytes) throw unexpected_statement();
    return std::string(input_.take(length));
  }

  void read_data(const std::string& coded_name, const std::string& type, std::uint64_t rows,
                 std::uint64_t width) {
    const std::string name = percent_decoded(coded_name);
    const std::string kind = lower_case(type);
    if (kind == "string" || kind == "utf8_string" || kind == "bit") {
      if (width == 0 || rows > 8 * file_bytes_ / width) throw early_end_error(path_);
      last_width_ = width;
      if (kind != "bit") {
        for (std::uint64_t i = 0; i < rows * width; ++i) {
          const std::string text = read_string();
          if (name == "SPACE" && !on_points_ && space_.empty()) space_ = text;
          if (name == kPropertiesName)
            add_property_line(header_.properties, is_text_ ? percent_decoded(text) : text);
        }
      } else {
        pass_array("char", is_text_ ? rows * width : (rows * width + 7) / 8, 1);
      }
      if (name != "SPACE" && name != kPropertiesName) header_.unread.push_back(name);
      check_field_count(path_, ++arrays_passed_);
      return;
    }
    StoredArray array = pass_array(type, rows, width);
    if (!on_points_ || rows != data_rows_) {
      header_.unread.push_back(name);
      return;
    }
    header_.fields.push_back({name, array.width, array.format.type, *on_points_});
    arrays_.fields.push_back(std::move(array));
  }

  FibreArrays read_cells() {
    FibreArrays cells{.fibres = count(1), .form = FibreArrays::Lines::counted};
    const std::uint64_t size = count(2);
    if (!has_offsets_) {
      cells.lines = pass_array("int", size, 1);
    } else if (cells.fibres > 0) {
      cells.form = FibreArrays::Lines::starts;
      expect("offsets");
      cells.lines = pass_array(word(1), cells.fibres--, 1);
      expect("connectivity");
      cells.connectivity = pass_array(word(1), size, 1);
    }
    return cells;
  }

  void read_section() {
    const std::string key = keyword();
    if (key == "points") {
      arrays_.points = pass_array(word(2), count(1), 3);
    } else if (key == "lines") {
      const FibreArrays cells = read_cells();
      arrays_.fibres = cells.fibres;
      arrays_.form = cells.form;
      arrays_.lines = cells.lines;
      arrays_.connectivity = cells.connectivity;
    } else if (key == "vertices" || key == "polygons" || key == "triangle_strips") {
      const std::uint64_t cells = read_cells().fibres;
      if (cells > 0) header_.unread.push_back(key);
      if (key == "vertices") arrays_.first_fibre_row = cells;
    } else if (key == "point_data" || key == "cell_data") {
      on_points_ = key == "point_data";
      data_rows_ = count(1);
    } else if (key == "field") {
      for (std::uint64_t left = count(2); left > 0; --left) {
        if (!next_statement()) throw early_end_error(path_);
        if (word(0) != "NULL_ARRAY") read_data(word(0), word(3), count(2), count(1));
      }
    } else {
      read_attribute(key);
    }
  }

  void read_attribute(const std::string& key) {
    static const std::map<std::string, std::size_t> kWidths{{"vectors", 3},    {"normals", 3},
                                                            {"tensors", 9},    {"tensors6", 6},
                                                            {"global_ids", 1}, {"pedigree_ids", 1}};
    if (!on_points_) throw unexpected_statement();
    const std::string name = word(1);
    if (const auto width = kWidths.find(key); width != kWidths.end()) {
      read_data(name, word(2), data_rows_, width->second);
    } else if (key == "scalars") {
      const std::string type = word(2);
      const std::uint64_t components = statement_.size() > 3 ? count(3) : 1;
      expect("lookup_table");
      read_data(name, type, data_rows_, components);
    } else if (key == "color_scalars") {
      read_data(name, "unsigned_char", data_rows_, count(2));
      if (is_text_) arrays_.fields.back().format.form = NumberFormat::Form::text_fraction;
    } else if (key == "texture_coordinates") {
      read_data(name, word(3), data_rows_, count(2));
    } else if (key == "lookup_table") {
      pass_array("unsigned_char", count(2), 4);
    } else {
      throw unexpected_statement();
    }
  }

  Path path_;
  const Execution& execution_;
  std::uint64_t file_bytes_;
  /// Reads from byte `start_` of the file.
  ByteReader input_;
  std::uint64_t start_ = 0;
  std::vector<std::string> statement_;
  bool is_text_ = false;
  bool has_offsets_ = false;
  bool is_from_mrtrix_ = false;
  std::string space_;
  /// Without a value, data belong to the whole file.
  std::optional<bool> on_points_;
  std::uint64_t data_rows_ = 0;
  std::size_t last_width_ = 0;
  std::size_t arrays_passed_ = 0;
  FibreHeader header_;
  FibreArrays arrays_;
};

std::string percent_encoded(std::string_view name) {
  std::string coded;
  for (const char byte : name) {
    const bool plain = byte > ' ' && byte <= '~' && byte != '%' && byte != '"';
    coded += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return coded;
}

class VtkWriter final : public FibreWriter {
 public:
  VtkWriter(OutputFile& file, const FibreHeader& header, const Execution& execution)
      : file_(file),
        has_offsets_(header.vtk_5_1),
        property_lines_(property_lines(header.properties)),
        deferred_(file.destination(),
                  with_storable_names(
                      without_groups(header.fields), "", [](const FibreField&) { return 80; },
                      file.destination(), execution),
                  true, execution) {
    file_.write(preamble());
  }

  void finish() override {
    // The older form counts in 32 bits.
    has_offsets_ |= !std::in_range<std::int32_t>(points() + fibres());
    file_.write_at(0, as_byte_span(preamble()));
    if (fibres() > 0) has_offsets_ ? write_offsets() : write_counted_lines();
    write_properties();
    if (fibres() > 0) {
      write_data(false);
      write_data(true);
    }
    file_.write("\n");
  }

 private:
  /// Always of one length.
  std::string preamble() const {
    return fmt::format(
        "# vtk DataFile Version {}\nTracta fibres. SPACE=RAS\nBINARY\nDATASET POLYDATA\nPOINTS {:<16} "
        "float\n",
        has_offsets_ ? "5.1" : "4.2", points());
  }

  void append(const FibreBatch& batch, const FieldValues& values) override {
    const std::string_view native = as_text<Point>(batch.points);
    bytes_.resize(native.size());
    char* const swapped = bytes_.data();
    for (std::size_t i = 0; i < native.size(); i += 4)
      store_number(swapped + i, load_number<std::uint32_t>(&native[i]), true);
    file_.write(bytes_);
    deferred_.add(batch, values);
  }

  DeferredArrays::Sink to_file() {
    return [this](std::string_view bytes) { file_.write(bytes); };
  }

  void write_offsets() {
    file_.write(fmt::format("\nLINES {} {}\nOFFSETS vtktypeint64\n", fibres() + 1, points()) +
                std::string(8, '\0'));
    deferred_.replay_ends(to_file());
    file_.write("\nCONNECTIVITY vtktypeint64\n");
    deferred_.replay_point_numbers(to_file());
  }

  void write_counted_lines() {
    file_.write(fmt::format("\nLINES {} {}\n", fibres(), fibres() + points()));
    std::vector<std::uint32_t> cells;
    std::uint32_t point = 0;
    const auto flush = [&] {
      file_.write(as_text<std::uint32_t>(cells));
      cells.clear();
    };
    deferred_.replay_ends([&](std::string_view ends) {
      for (std::size_t i = 0; i < ends.size(); i += 8) {
        const auto end = static_cast<std::uint32_t>(load_number<std::uint64_t>(&ends[i], true));
        cells.push_back(byte_swapped(end - point));
        while (point < end) cells.push_back(byte_swapped(point++));
        if (cells.size() >= kBatchPoints) flush();
      }
    });
    flush();
  }

  /// After the lines, since simple readers expect the points first.
  void write_properties() {
    if (property_lines_.empty()) return;
    std::string text =
        fmt::format("\nFIELD FieldData 1\n{} 1 {} string\n", kPropertiesName, property_lines_.size());
    for (const std::string& line : property_lines_) {
      // Its first two bits say that this length takes four bytes.
      append_number(text, static_cast<std::uint32_t>(line.size()) | 1U << 30U, true);
      text += line;
    }
    file_.write(text);
  }

  void write_data(bool on_points) {
    const std::vector<FibreField>& fields = deferred_.fields();
    if (std::ranges::count(fields, on_points, &FibreField::on_points) == 0) return;
    const std::uint64_t rows = on_points ? points() : fibres();
    file_.write(fmt::format("\n{} {}", on_points ? "POINT_DATA" : "CELL_DATA", rows));
    const auto tensors = std::ranges::find_if(fields, holds_tensors);
    for (auto field = fields.begin(); field != fields.end(); ++field) {
      if (field->on_points != on_points) continue;
      const std::string name = percent_encoded(field->name);
      const std::string_view type = std::ranges::find(kVtkTypes, field->type, &VtkType::type)->name;
      file_.write(field == tensors
                      ? fmt::format("\nTENSORS {} {}\n", name, type)
                      : fmt::format("\nFIELD FieldData 1\n{} {} {} {}\n", name, field->width, rows, type));
      deferred_.replay_field(static_cast<std::size_t>(field - fields.begin()), to_file());
    }
  }

  OutputFile& file_;
  bool has_offsets_;
  std::vector<std::string> property_lines_;
  DeferredArrays deferred_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<FibreReader> open_vtk(const Path& path, const Execution& execution,
                                      const FibrePlacement& placement) {
  return VtkScan(path, execution).open(placement.vtk_space);
}

std::unique_ptr<FibreWriter> make_vtk_writer(OutputFile& file, const FibreHeader& header,
                                             const Execution& execution) {
  return std::make_unique<VtkWriter>(file, header, execution);
}

}  // namespace tracta::mri
