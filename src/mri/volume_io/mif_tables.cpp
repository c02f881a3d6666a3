#include "mri/volume_io/mif_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "mri/volume_io/gradient_files.hpp"

namespace tracta::mri {
namespace {

/// A value that names no axis stays, for whoever needs that key to refuse.
HeaderKeys with_axes_reordered(HeaderKeys keys, const AxisOrder& order) {
  for (const std::string_view name :
       {"PhaseEncodingDirection", "PhaseEncodingAxis", "SliceEncodingDirection"}) {
    const auto key = keys.find(name);
    if (key == keys.end()) continue;
    for (std::string& value : key->second) {
      const auto given = parse_axis(value);
      if (!given) continue;
      const SignedAxis moved = reordered(*given, order);
      value = axis_name({moved.axis, name == "PhaseEncodingAxis" ? 0 : moved.sign});
    }
  }
  return keys;
}

std::vector<Gradient> read_dw_scheme(const MifText& text, const ImageHeader& header,
                                     const Execution& execution) {
  const auto rows = text.rows("dw_scheme");
  if (rows.size() != header.image.volumes ||
      std::ranges::any_of(rows, [](const auto& row) { return row.size() < 4; }))
    throw text.bad_key("dw_scheme",
                       fmt::format("'x,y,z,b' for each of its {} volumes", header.image.volumes));
  std::vector<Vec3> vectors;
  std::vector<double> b_values;
  for (const std::vector<double>& row : rows) {
    vectors.push_back({row[0], row[1], row[2]});
    b_values.push_back(row[3]);
  }
  return gradients_from_numbers(header.path, b_values, std::move(vectors), kIdentity, header, execution)
      .gradients;
}

std::vector<PhaseEncoding> read_pe_scheme(const MifText& text, const AxisOrder& order, std::size_t volumes) {
  const auto wrong = [&] {
    return text.bad_key("pe_scheme", fmt::format("an axis and its readout time in seconds, such as "
                                                 "'0,-1,0,0.05', for each of its {} volumes",
                                                 volumes));
  };
  std::vector<PhaseEncoding> encodings;
  for (const std::vector<double>& row : text.rows("pe_scheme")) {
    if (row.size() < 3 || std::count(row.begin(), row.begin() + 3, 0.0) != 2) throw wrong();
    const std::size_t axis = row[0] != 0 ? 0 : row[1] != 0 ? 1 : 2;
    const double readout = row.size() > 3 ? row[3] : 0;
    if (std::abs(row[axis]) != 1 || !(readout >= 0 && readout <= kMaxReadoutSeconds)) throw wrong();
    const SignedAxis direction = reordered(SignedAxis{axis, row[axis] < 0 ? -1 : 1}, order);
    encodings.push_back({direction.axis, direction.sign, readout});
  }
  if (encodings.size() != volumes) throw wrong();
  return encodings;
}

}  // namespace

void read_mif_tables(const MifText& text, const AxisOrder& order, ImageHeader& header,
                     const Execution& execution) {
  HeaderKeys keys = text.keys();
  // To MRtrix3, slice times without a direction run up the header's third axis, however that is stored.
  if (const auto& times = values_of(keys, "SliceTiming");
      times.size() == 1 && mif_items(times[0]).size() == header.image.grid.size[order[2].axis])
    keys.try_emplace("SliceEncodingDirection", std::vector<std::string>{"k"});
  header.keys = with_axes_reordered(std::move(keys), order);
  // A mask or a map often keeps the tables of the scan that it was made from.
  try {
    if (header.keys.erase("dw_scheme") > 0) header.gradients = read_dw_scheme(text, header, execution);
  } catch (const Error& error) {
    header.gradients_error = error;
  }
  try {
    if (header.keys.erase("pe_scheme") > 0)
      header.acquisition.phase_encodings = read_pe_scheme(text, order, header.image.volumes);
  } catch (const Error& error) {
    header.phase_encodings_error = error;
  }
}

std::string mif_table_lines(const ImageHeader& header, const AxisOrder& order) {
  std::string text;
  for (const auto& [name, values] : with_axes_reordered(header.keys, order)) {
    for (const std::string& value : values) text += fmt::format("{}: {}\n", name, value);
  }
  if (header.gradients) {
    for (const Gradient& gradient : *header.gradients)
      text += fmt::format("dw_scheme: {},{}\n", fmt::join(gradient.direction + Vec3{}, ","), gradient.b);
  }
  const std::vector<PhaseEncoding>& encodings = header.acquisition.phase_encodings;
  if (std::ranges::adjacent_find(encodings, std::not_equal_to()) == encodings.end()) return text;
  const bool has_readout =
      std::ranges::any_of(encodings, [](const auto& one) { return one.readout_seconds > 0; });
  for (const PhaseEncoding& encoding : encodings) {
    const SignedAxis direction = reordered(SignedAxis{encoding.axis, encoding.sign}, order);
    std::array<int, 3> vector{};
    vector.at(direction.axis) = direction.sign;
    text += fmt::format("pe_scheme: {}{}\n", fmt::join(vector, ","),
                        has_readout ? fmt::format(",{}", encoding.readout_seconds) : "");
  }
  return text;
}

}  // namespace tracta::mri
