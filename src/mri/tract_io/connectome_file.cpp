#include "mri/tract_io/connectome_file.hpp"

#include <fmt/format.h>

#include <iterator>

#include "base/core/progress.hpp"

namespace tracta::mri {

void write_connectome(OutputFile& file, const Connectome& connectome, const Execution& execution) {
  const std::size_t size = connectome.labels.back();
  // The connections' order leaves each row's columns rising.
  std::vector<std::vector<std::pair<std::size_t, double>>> rows(size);
  for (const auto& [low, high, strength] : connectome.connections) {
    rows[low - 1].emplace_back(high - 1, strength);
    if (high != low) rows[high - 1].emplace_back(low - 1, strength);
  }
  std::string zeros, text;
  for (std::size_t column = 0; column < size; ++column) zeros += "0,";
  for (const auto& row : rows) {
    std::size_t next = 0;
    for (const auto& [column, strength] : row) {
      text.append(zeros, 0, 2 * (column - next));
      fmt::format_to(std::back_inserter(text), "{:.15g},", strength);
      next = column + 1;
    }
    text.append(zeros, 0, 2 * (size - next)).back() = '\n';
    if (text.size() < std::size_t{1} << 20) continue;
    throw_if_cancelled(execution);
    file.write(text);
    text.clear();
  }
  file.write(text);
}

}  // namespace tracta::mri
