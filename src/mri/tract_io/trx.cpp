// TRX: a zip or a folder of little-endian arrays, each named NAME[.WIDTH].TYPE, with header.json.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/zip.hpp"
#include "base/math/algebra.hpp"
#include "mri/tract_io/deferred_arrays.hpp"
#include "mri/tract_io/fibre_arrays.hpp"
#include "mri/tract_io/fibre_formats.hpp"
#include "mri/tract_io/fibre_properties.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

struct TrxHeader {
  std::uint64_t fibres = 0;
  std::uint64_t points = 0;
  std::optional<Grid> grid;
  FibreProperties properties;
};

TrxHeader read_trx_header(const Path& path, const std::vector<ArchiveMember>& members) {
  const auto member = std::ranges::find(members, "header.json", &ArchiveMember::name);
  if (member == members.end()) throw damaged_file_error(path, "it holds no header.json");
  if (member->bytes > kMaxHeaderBytes)
    throw damaged_file_error(path, "its header.json is larger than 16 MiB");
  const Error unusable = damaged_file_error(
      path, "its header.json lacks a usable NB_STREAMLINES, NB_VERTICES, DIMENSIONS or VOXEL_TO_RASMM");
  const auto whole = [&](const nlohmann::json& value) {
    const auto number = value.get<double>();
    if (!(number >= 0 && number < 0x1p53) || number != std::floor(number)) throw Error(unusable);
    return static_cast<std::uint64_t>(number);
  };
  try {
    const auto json = nlohmann::json::parse(member->open()->read_text(kMaxHeaderBytes));
    TrxHeader header{whole(json.at("NB_STREAMLINES")), whole(json.at("NB_VERTICES"))};
    const nlohmann::json& matrix = json.at("VOXEL_TO_RASMM");
    Grid grid;
    for (std::size_t row = 0; row < 3; ++row) {
      const auto entry = [&](std::size_t column) {
        return (matrix.size() == 16 ? matrix.at(4 * row + column) : matrix.at(row).at(column)).get<double>();
      };
      grid.size[row] = whole(json.at("DIMENSIONS").at(row));
      grid.voxel_to_world.linear[row] = {entry(0), entry(1), entry(2)};
      grid.voxel_to_world.offset[row] = entry(3);
    }
    // The points do not depend on the grid, so a bad one is merely unknown.
    if (is_invertible(grid.voxel_to_world) && std::ranges::min(grid.size) > 0 &&
        std::ranges::max(grid.size) <= kMaxAxisVoxels) {
      header.grid = grid;
    }
    if (const auto lines = json.find(kPropertiesName); lines != json.end()) {
      for (const nlohmann::json& line : *lines) {
        if (line.is_string()) add_property_line(header.properties, line.get<std::string>());
      }
    }
    return header;
  } catch (const nlohmann::json::exception&) {
    throw Error(unusable);
  }
}

std::optional<NumberFormat> trx_number_format(std::string_view name) {
  if (name == "float16") return NumberFormat{.form = NumberFormat::Form::half};
  if (name == "bit" || name == "bool") return NumberFormat{SampleType::uint8};
  for (int index = 0; index <= static_cast<int>(SampleType::float64); ++index) {
    const auto type = static_cast<SampleType>(index);
    if (name == sample_type_name(type)) return NumberFormat{type};
  }
  return std::nullopt;
}

struct TrxArray {
  std::string folder;
  std::string name;
  StoredArray stored;
};

/// Nothing for a member that is not named as an array is.
std::optional<TrxArray> as_trx_array(const Path& path, const ArchiveMember& member) {
  const Path location = member.name;
  const std::string file = location.filename();
  const std::vector<std::string_view> parts = split(file, '.');
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  const auto format = trx_number_format(parts.back());
  const auto width = parts.size() == 3 ? parse_integer(parts[1]) : 1;
  if (!format || !width || *width < 1 || !std::in_range<std::int32_t>(*width)) return std::nullopt;
  const std::uint64_t row_bytes = static_cast<std::uint64_t>(*width) * format->bytes();
  // trx-python cannot map an empty file, and so may leave a byte in one.
  if (member.bytes % row_bytes != 0 && member.bytes != 1) {
    throw damaged_file_error(path, fmt::format("its array {} ends within a row", excerpt(member.name)));
  }
  return TrxArray{location.parent_path(),
                  std::string(parts[0]),
                  {member.open, *format, static_cast<std::size_t>(*width), member.bytes / row_bytes}};
}

class TrxWriter final : public FibreWriter {
 public:
  TrxWriter(OutputFile& file, const FibreHeader& header, const Execution& execution)
      : zip_(file),
        grid_(grid_to_record(header, file.destination(), execution)),
        property_lines_(property_lines(header.properties)),
        deferred_(file.destination(),
                  with_storable_names(header.fields, "./\\", any_name_length, file.destination(), execution),
                  false, execution) {
    zip_.begin_member("positions.3.float32");
  }

  void finish() override {
    const auto to_zip = [&](std::string_view bytes) { zip_.write(bytes); };
    zip_.begin_member("offsets.uint64");
    zip_.write(std::string(sizeof(std::uint64_t), '\0'));
    deferred_.replay_ends(to_zip);
    for (std::size_t i = 0; i < deferred_.fields().size(); ++i) {
      zip_.begin_member(member_name(deferred_.fields()[i]));
      deferred_.replay_field(i, to_zip);
    }
    nlohmann::json matrix;
    for (std::size_t row = 0; row < 3; ++row) {
      const Vec3& linear = grid_.voxel_to_world.linear[row];
      matrix.push_back({linear[0], linear[1], linear[2], grid_.voxel_to_world.offset[row]});
    }
    matrix.push_back({0.0, 0.0, 0.0, 1.0});
    nlohmann::json header{{"DIMENSIONS", grid_.size},
                          {"VOXEL_TO_RASMM", matrix},
                          {"NB_STREAMLINES", fibres()},
                          {"NB_VERTICES", points()}};
    if (!property_lines_.empty()) header[std::string(kPropertiesName)] = property_lines_;
    zip_.begin_member("header.json");
    zip_.write(header.dump());
    zip_.finish();
  }

 private:
  static std::string member_name(const FibreField& field) {
    if (field.is_group) return fmt::format("groups/{}.uint32", field.name);
    return fmt::format("{}/{}{}.{}", field.on_points ? "dpv" : "dps", field.name,
                       field.width > 1 ? fmt::format(".{}", field.width) : "", sample_type_name(field.type));
  }

  void append(const FibreBatch& batch, const FieldValues& values) override {
    zip_.write(as_text<Point>(batch.points));
    deferred_.add(batch, values);
  }

  ZipWriter zip_;
  Grid grid_;
  std::vector<std::string> property_lines_;
  DeferredArrays deferred_;
};

}  // namespace

std::unique_ptr<FibreReader> open_trx(const Path& path, const Execution& /*execution*/) {
  const std::vector<ArchiveMember> members = list_archive(path);
  const TrxHeader counts = read_trx_header(path, members);
  FibreHeader header{.grid = counts.grid, .properties = counts.properties, .format = "TRX"};
  FibreArrays arrays{.fibres = counts.fibres};
  for (const ArchiveMember& member : members) {
    const std::optional<TrxArray> array = as_trx_array(path, member);
    if (!array) {
      if (member.name != "header.json") header.unread.push_back(member.name);
    } else if (array->folder.empty() && array->name == "positions") {
      arrays.points = array->stored;
    } else if (array->folder.empty() && array->name == "offsets") {
      arrays.lines = array->stored;
    } else if (array->folder == "groups" && array->stored.width == 1) {
      header.fields.push_back({array->name, 1, SampleType::uint8, false, true});
      arrays.fields.push_back(array->stored);
    } else if (array->folder == "dpv" || array->folder == "dps") {
      const bool on_points = array->folder == "dpv";
      if (array->stored.rows != (on_points ? counts.points : counts.fibres)) {
        throw damaged_file_error(path,
                                 fmt::format("its array {} does not fit its header", excerpt(member.name)));
      }
      header.fields.push_back({array->name, array->stored.width, array->stored.format.type, on_points});
      arrays.fields.push_back(array->stored);
    } else {
      header.unread.push_back(member.name);
    }
  }
  // The specification has an offset for each fibre; trx-python adds one for the end.
  const bool offsets_fit = arrays.lines.rows == counts.fibres || arrays.lines.rows == counts.fibres + 1;
  if (arrays.points.rows != counts.points || !offsets_fit || (counts.fibres == 0 && counts.points > 0)) {
    throw damaged_file_error(path, "its positions or offsets are missing, or do not fit its header");
  }
  return read_fibre_arrays(path, std::move(header), {std::move(arrays)});
}

std::unique_ptr<FibreWriter> make_trx_writer(OutputFile& file, const FibreHeader& header,
                                             const Execution& execution) {
  return std::make_unique<TrxWriter>(file, header, execution);
}

}  // namespace tracta::mri
