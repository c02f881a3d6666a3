// VTK's XML polydata. Its arrays are text or base64 within their elements, or follow the XML.
#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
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
#include "mri/tract_io/vtp_encoding.hpp"

namespace tracta::mri {
namespace {

/// In the order of SampleType.
constexpr std::array<std::string_view, 10> kVtpTypes{"UInt8", "Int8",   "UInt16", "Int16",   "UInt32",
                                                     "Int32", "UInt64", "Int64",  "Float32", "Float64"};

struct XmlElement {
  std::string name;
  std::string parent;
  std::map<std::string, std::string, std::less<>> attributes;
  /// The byte of the file that follows the opening tag.
  std::uint64_t content = 0;

  std::string_view operator[](std::string_view key) const {
    const auto found = attributes.find(key);
    return found == attributes.end() ? std::string_view() : found->second;
  }
};

/// The elements in order, up to AppendedData, whose content need not be XML.
class XmlOutline {
 public:
  XmlOutline(const Path& path, const Execution& execution)
      : parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), on_start, on_end);
    const std::unique_ptr<ByteSource> file = open_file(path);
    for (bool last = false; !last;) {
      throw_if_cancelled(execution);
      const std::string text = file->read_text(std::size_t{1} << 20);
      last = text.empty();
      if (XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), last ? 1 : 0) == XML_STATUS_OK)
        continue;
      if (failure_) std::rethrow_exception(failure_);
      if (elements.empty()) throw wrong_format_error(path);
      if (tag_bytes_ > kMaxHeaderBytes) throw damaged_file_error(path, "its XML tags take more than 16 MiB");
      if (elements.back().name == "AppendedData") return;
      throw damaged_file_error(
          path, fmt::format("line {} of its XML is damaged: {}", XML_GetCurrentLineNumber(parser_.get()),
                            XML_ErrorString(XML_GetErrorCode(parser_.get()))));
    }
  }

  std::vector<XmlElement> elements;

 private:
  static void on_start(void* outline, const char* name, const char** attributes) {
    auto& self = *static_cast<XmlOutline*>(outline);
    XML_Parser parser = self.parser_.get();
    try {
      XmlElement element{name, self.open_.empty() ? "" : self.open_.back()};
      for (; *attributes != nullptr; attributes += 2) element.attributes[attributes[0]] = attributes[1];
      element.content =
          static_cast<std::uint64_t>(XML_GetCurrentByteIndex(parser) + XML_GetCurrentByteCount(parser));
      // Even the shortest tag costs some memory.
      self.tag_bytes_ +=
          element.parent.size() + static_cast<std::size_t>(std::max(64, XML_GetCurrentByteCount(parser)));
      self.open_.emplace_back(name);
      self.elements.push_back(std::move(element));
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    if (self.failure_ || self.tag_bytes_ > kMaxHeaderBytes || std::string_view(name) == "AppendedData") {
      XML_StopParser(parser, XML_FALSE);
    }
  }

  static void on_end(void* outline, const char* /*name*/) {
    auto& open = static_cast<XmlOutline*>(outline)->open_;
    if (!open.empty()) open.pop_back();
  }

  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::vector<std::string> open_;
  std::size_t tag_bytes_ = 0;
  std::exception_ptr failure_;
};

class VtpScan {
 public:
  VtpScan(const Path& path, const Execution& execution)
      : path_(path), file_bytes_(file_bytes(path)), outline_(path, execution) {}

  std::unique_ptr<FibreReader> open(std::optional<VtkSpace> given, const Execution& execution) {
    read_encoding();
    for (const XmlElement& element : outline_.elements) {
      if (element.name == "Piece") begin_piece(element);
      if (element.name == "DataArray" || element.name == "Array") add_array(element);
    }
    FibreHeader header{.properties = properties_, .unread = unread_, .format = "VTK XML"};
    std::vector<FibreArrays> with_fibres;
    for (Piece& piece : pieces_) {
      if (piece.arrays.fibres == 0) continue;
      if (with_fibres.empty()) header.fields = piece.fields;
      if (piece.fields != header.fields) throw damaged_file_error(path_, "its pieces hold different data");
      with_fibres.push_back(completed(std::move(piece.arrays)));
    }
    if (with_fibres.empty() &&
        std::ranges::any_of(pieces_, [](const Piece& piece) { return piece.points > 0; })) {
      throw file_error(path_, "it has points but no lines, so it holds no fibres", "Give a file of fibres");
    }
    const bool is_lps = !with_fibres.empty() && is_lps_vtk(path_, space_, given, header, execution);
    for (FibreArrays& arrays : with_fibres) arrays.is_lps = is_lps;
    return read_fibre_arrays(path_, std::move(header), std::move(with_fibres));
  }

 private:
  struct Piece {
    std::uint64_t points = 0;
    std::vector<FibreField> fields;
    FibreArrays arrays;
  };

  void read_encoding() {
    const XmlElement& root = outline_.elements.front();
    if (root.name != "VTKFile" || root["type"] != "PolyData") throw wrong_format_error(path_);
    encoding_ = {.compressed = !root["compressor"].empty(),
                 .big_endian = root["byte_order"] == "BigEndian",
                 .wide_sizes = root["header_type"] == "UInt64"};
    if (encoding_.compressed && root["compressor"] != "vtkZLibDataCompressor") {
      throw file_error(path_, fmt::format("it is packed by {}", excerpt(root["compressor"])),
                       "Save it with zlib, or uncompressed");
    }
    const XmlElement& last = outline_.elements.back();
    if (last.name != "AppendedData") return;
    const std::size_t mark = open_file(path_, last.content)->read_text(4096).find('_');
    if (mark == std::string::npos) throw early_end_error(path_);
    appended_ = last.content + mark + 1;
    appended_base64_ = last["encoding"] == "base64";
  }

  std::uint64_t count(const XmlElement& element, std::string_view key, std::uint64_t fallback = 0) const {
    if (element[key].empty()) return fallback;
    const auto number = parse_integer(trimmed(element[key]));
    if (!number || *number < 0) throw damaged_file_error(path_, fmt::format("its {} is not a count", key));
    return static_cast<std::uint64_t>(*number);
  }

  void begin_piece(const XmlElement& element) {
    pieces_.push_back({.points = count(element, "NumberOfPoints"),
                       .arrays = {.fibres = count(element, "NumberOfLines"),
                                  .form = FibreArrays::Lines::ends,
                                  .first_fibre_row = count(element, "NumberOfVerts")}});
    if (count(element, "NumberOfVerts") > 0) unread_.emplace_back("vertices");
    if (count(element, "NumberOfPolys") > 0 || count(element, "NumberOfStrips") > 0)
      unread_.emplace_back("polygons");
  }

  StoredArray locate(const XmlElement& element, SampleType type, std::uint64_t rows) const {
    StoredArray array{.format = {type, NumberFormat::Form::binary, encoding_.big_endian},
                      .width = count(element, "NumberOfComponents", 1),
                      .rows = rows};
    if (array.width == 0 || array.width > kMaxHeaderBytes)
      throw damaged_file_error(path_, "an array of it has no usable width");
    std::uint64_t offset = element.content;
    if (element["format"] == "ascii") {
      array.format.form = NumberFormat::Form::text;
      array.open = [path = path_, offset] { return open_file(path, offset); };
      return array;
    }
    VtpEncoding encoding = encoding_;
    encoding.base64 = element["format"] == "binary" || appended_base64_;
    if (element["format"] != "binary") {
      if (element["format"] != "appended")
        throw damaged_file_error(path_, "an array of it has no known format");
      if (!appended_ || count(element, "offset") > file_bytes_) throw early_end_error(path_);
      offset = *appended_ + count(element, "offset");
    }
    array.open = [path = path_, offset, encoding] { return open_vtp_array(path, offset, encoding); };
    return array;
  }

  /// Each is stored as the numbers of its bytes, and then a 0.
  std::vector<std::string> read_strings(const XmlElement& element) {
    const StoredArray array = locate(element, SampleType::uint8, 0);
    ByteReader input(array.open());
    std::vector<std::string> strings;
    std::string text;
    for (const std::uint64_t wanted = count(element, "NumberOfTuples", 1); strings.size() < wanted;) {
      float number = 0;
      read_numbers(input, array.format, std::span(&number, 1));
      if (!(std::abs(number) < 256) || ++string_bytes_ > kMaxHeaderBytes)
        throw damaged_file_error(path_, fmt::format("its array {} is not a text", excerpt(element["Name"])));
      if (number == 0) {
        strings.push_back(std::exchange(text, {}));
      } else {
        text += static_cast<char>(static_cast<int>(number));
      }
    }
    return strings;
  }

  void add_array(const XmlElement& element) {
    const std::string name(element["Name"]);
    const auto* known = std::ranges::find(kVtpTypes, element["type"]);
    const bool is_data = element.parent == "PointData" || element.parent == "CellData";
    if (element.parent == "FieldData" && element["type"] == "String" &&
        (name == "SPACE" || name == kPropertiesName)) {
      for (const std::string& text : read_strings(element)) {
        if (name == "SPACE") space_ = text;
        if (name == kPropertiesName) add_property_line(properties_, text);
      }
      return;
    }
    if (element.parent == "FieldData" || (is_data && known == kVtpTypes.end()))
      return unread_.push_back(name);
    if (pieces_.empty() || known == kVtpTypes.end()) return;
    const auto type = static_cast<SampleType>(known - kVtpTypes.begin());
    Piece& piece = pieces_.back();
    FibreArrays& arrays = piece.arrays;
    if (element.parent == "Points") {
      arrays.points = locate(element, type, piece.points);
    } else if (element.parent == "Lines" && name == "offsets") {
      arrays.lines = locate(element, type, arrays.fibres);
    } else if (element.parent == "Lines" && name == "connectivity") {
      arrays.connectivity = locate(element, type, 0);
    } else if (is_data) {
      const bool on_points = element.parent == "PointData";
      arrays.fields.push_back(
          locate(element, type, on_points ? piece.points : arrays.first_fibre_row + arrays.fibres));
      piece.fields.push_back({name, arrays.fields.back().width, type, on_points});
    }
  }

  /// Only the last offset tells how long the connectivity is.
  FibreArrays completed(FibreArrays arrays) const {
    if (!arrays.points.open || !arrays.lines.open || !arrays.connectivity) {
      throw damaged_file_error(path_, "it lacks its points, or its lines' offsets or connectivity");
    }
    ByteReader ends(arrays.lines.open());
    skip_numbers(ends, arrays.lines.format, arrays.fibres - 1);
    double last = 0;
    read_numbers(ends, arrays.lines.format, std::span(&last, 1));
    arrays.connectivity->rows = last >= 0 && last < 0x1p53 ? static_cast<std::uint64_t>(last) : 0;
    return arrays;
  }

  Path path_;
  std::uint64_t file_bytes_;
  XmlOutline outline_;
  VtpEncoding encoding_;
  std::optional<std::uint64_t> appended_;
  bool appended_base64_ = false;
  std::string space_;
  FibreProperties properties_;
  std::size_t string_bytes_ = 0;
  std::vector<Piece> pieces_;
  std::vector<std::string> unread_;
};

std::string xml_attribute_text(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const bool plain = std::string_view("&<>\"'").find(byte) == std::string_view::npos;
    escaped += plain ? std::string(1, byte) : fmt::format("&#{};", static_cast<int>(byte));
  }
  return escaped;
}

std::string xml_string_array(std::string_view name, const std::vector<std::string>& strings) {
  if (strings.empty()) return "";
  std::string numbers;
  for (const std::string& text : strings) {
    for (const char byte : text) numbers += fmt::format("{:d} ", static_cast<signed char>(byte));
    numbers += "0 ";
  }
  return fmt::format("<Array type=\"String\" Name=\"{}\" NumberOfTuples=\"{}\" format=\"ascii\">{}</Array>\n",
                     name, strings.size(), trimmed(numbers));
}

/// Appends raw arrays: the points, the connectivity, the offsets, and then each field.
class VtpWriter final : public FibreWriter {
 public:
  VtpWriter(OutputFile& file, const FibreHeader& header, const Execution& execution)
      : file_(file),
        field_data_(xml_string_array("SPACE", {"RAS"}) +
                    xml_string_array(kPropertiesName, property_lines(header.properties))),
        deferred_(file.destination(),
                  with_storable_names(without_groups(header.fields), "", any_name_length, file.destination(),
                                      execution),
                  false, execution) {
    file_.write(preamble());
  }

  void finish() override {
    const auto to_file = [&](std::string_view bytes) { file_.write(bytes); };
    const std::vector<std::uint64_t> sizes = array_sizes();
    const auto begin_array = [&](std::size_t index) {
      file_.write(std::as_bytes(std::span(&sizes[index], 1)));
    };
    begin_array(1);
    deferred_.replay_point_numbers(to_file);
    begin_array(2);
    deferred_.replay_ends(to_file);
    for (std::size_t i = 0; i < deferred_.fields().size(); ++i) {
      begin_array(3 + i);
      deferred_.replay_field(i, to_file);
    }
    file_.write("\n</AppendedData>\n</VTKFile>\n");
    file_.write_at(0, as_byte_span(preamble()));
  }

 private:
  std::vector<std::uint64_t> array_sizes() const {
    std::vector<std::uint64_t> sizes{points() * sizeof(Point), points() * 8, fibres() * 8};
    for (std::size_t i = 0; i < deferred_.fields().size(); ++i) sizes.push_back(deferred_.field_bytes(i));
    return sizes;
  }

  /// All that precedes the first point. Its length does not depend on the counts in it.
  std::string preamble() const {
    const auto quoted = [](std::uint64_t number) {
      return fmt::format("{:<22}", fmt::format("\"{}\"", number));
    };
    const std::vector<std::uint64_t> sizes = array_sizes();
    std::size_t index = 0;
    std::uint64_t offset = 0;
    const auto next_array = [&](std::string_view name, SampleType type, std::size_t width) {
      return fmt::format(
          "<DataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\" format=\"appended\" offset={}/>\n",
          kVtpTypes[static_cast<std::size_t>(type)], xml_attribute_text(name), width,
          quoted(std::exchange(offset, offset + 8 + sizes[index++])));
    };
    std::string text = fmt::format(
        "<?xml version=\"1.0\"?>\n"
        "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
        "<PolyData>\n<FieldData>\n{}</FieldData>\n<Piece NumberOfPoints={} NumberOfLines={}>\n",
        field_data_, quoted(points()), quoted(fibres()));
    text += "<Points>\n" + next_array("Points", SampleType::float32, 3) + "</Points>\n";
    text += "<Lines>\n" + next_array("connectivity", SampleType::int64, 1);
    text += next_array("offsets", SampleType::int64, 1) + "</Lines>\n";
    std::string on_points;
    std::string on_fibres;
    std::string tensors;
    for (const FibreField& field : deferred_.fields()) {
      (field.on_points ? on_points : on_fibres) += next_array(field.name, field.type, field.width);
      if (tensors.empty() && holds_tensors(field))
        tensors = fmt::format(" Tensors=\"{}\"", xml_attribute_text(field.name));
    }
    text += fmt::format("<PointData{}>\n{}</PointData>\n<CellData>\n{}</CellData>\n", tensors, on_points,
                        on_fibres);
    text += "</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_";
    append_number(text, sizes[0]);
    return text;
  }

  void append(const FibreBatch& batch, const FieldValues& values) override {
    file_.write(as_text<Point>(batch.points));
    deferred_.add(batch, values);
  }

  OutputFile& file_;
  std::string field_data_;
  DeferredArrays deferred_;
};

}  // namespace

std::unique_ptr<FibreReader> open_vtp(const Path& path, const Execution& execution,
                                      const FibrePlacement& placement) {
  return VtpScan(path, execution).open(placement.vtk_space, execution);
}

std::unique_ptr<FibreWriter> make_vtp_writer(OutputFile& file, const FibreHeader& header,
                                             const Execution& execution) {
  return std::make_unique<VtpWriter>(file, header, execution);
}

}  // namespace tracta::mri
