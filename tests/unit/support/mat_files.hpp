// Small files in DSI Studio's formats.
#pragma once

#include <zlib.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/io/byte_order.hpp"
#include "support/scratch.hpp"

namespace tracta::testing {

enum MatCode : std::uint32_t {
  kMatDoubles = 0,
  kMatFloats = 10,
  kMatIntegers = 20,
  kMatShorts = 30,
  kMatUnsignedShorts = 40,
  kMatBytes = 50
};

template <class Number>
std::string mat_matrix(std::string_view name, std::uint32_t code, const std::vector<Number>& values) {
  std::string bytes;
  for (const std::size_t number : std::array<std::size_t, 5>{code, values.size(), 1, 0, name.size() + 1})
    append_number(bytes, static_cast<std::uint32_t>(number));
  return bytes + std::string(name) + '\0' + std::string(as_text(std::span(values)));
}

/// Voxel (i, j, k) lies at (10 − 2i, 20 − 2j, 2k − 30).
inline std::string mat_transform(std::string_view name) {
  return mat_matrix<float>(name, kMatFloats, {-2, 0, 0, 10, 0, -2, 0, 20, 0, 0, 2, -30, 0, 0, 0, 1});
}

/// Two voxels. The first has two directions, of which the longer is number `vertex`, and the second has none.
inline std::string small_fib(std::int16_t vertex = 1) {
  return mat_matrix<std::int32_t>("dimension", kMatIntegers, {1, 2, 1}) + mat_transform("trans") +
         mat_matrix<char>("report", kMatBytes + 1, {'h', 'i'}) +
         mat_matrix<float>("odf_vertices", kMatFloats, {1, 0, 0, 0, 0.6F, 0.8F}) +
         mat_matrix<double>("iso", kMatDoubles, {3, 4}) + mat_matrix<float>("fa0", kMatFloats, {0.5F, 0}) +
         mat_matrix<float>("fa1", kMatFloats, {0.25F, 0}) + mat_matrix<float>("fa2", kMatFloats, {0, 0}) +
         mat_matrix<std::int16_t>("index0", kMatShorts, {vertex, 0}) +
         mat_matrix<std::int16_t>("index1", kMatShorts, {0, 0}) +
         mat_matrix<std::int16_t>("index2", kMatShorts, {0, 0});
}

/// In 32nds of a voxel.
struct TtStreamline {
  std::array<std::int32_t, 3> first;
  std::vector<std::array<std::int8_t, 3>> steps;
};

inline std::string tt_file(const std::vector<TtStreamline>& streamlines,
                           const std::vector<std::uint16_t>& bundles) {
  std::string records;
  for (const auto& [first, steps] : streamlines) {
    append_number(records, static_cast<std::uint32_t>(3 * steps.size() + 3));
    for (const std::int32_t coordinate : first) append_number(records, coordinate);
    records += as_text(std::span(steps));
  }
  return mat_transform("trans_to_mni") + mat_matrix("cluster", kMatUnsignedShorts, bundles) +
         mat_matrix<char>("track", kMatBytes, {records.begin(), records.end()});
}

inline Path write_gzipped(const Scratch& folder, std::string_view name, std::string_view plain) {
  gzFile file = gzopen((folder / name).c_str(), "wb0");
  gzwrite(file, plain.data(), static_cast<unsigned>(plain.size()));
  gzclose(file);
  return folder / name;
}

}  // namespace tracta::testing
