#include "mri/volume_io/nrrd_gradients.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/core/text.hpp"
#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

Error bad_table(const NrrdText& text, std::string_view cause) {
  return file_error(text.path(), cause, "Correct the header's DWMRI lines, or export the scan again");
}

std::vector<double> key_numbers(const NrrdText& text, std::string_view key, std::string_view value,
                                std::size_t count) {
  std::vector<double> numbers;
  for (const std::string_view word : words(value)) numbers.push_back(parse_number(word).value_or(NAN));
  if (numbers.size() != count || !std::ranges::all_of(numbers, [](double x) { return std::abs(x) < 1e30; })) {
    throw bad_table(text,
                    fmt::format("{} is {}; expected {} finite numbers", excerpt(key), excerpt(value), count));
  }
  return numbers;
}

using NumberedKeys = std::map<std::size_t, std::vector<double>>;

/// The keys that are `prefix` and a volume's number, each with `count` numbers.
NumberedKeys numbered_keys(const NrrdText& text, std::string_view prefix, std::size_t count) {
  NumberedKeys found;
  for (const auto& [key, value] : text.pairs()) {
    if (!key.starts_with(prefix)) continue;
    const std::int64_t volume = parse_integer(std::string_view(key).substr(prefix.size())).value_or(-1);
    if (volume < 0 || !found.emplace(volume, key_numbers(text, key, value, count)).second) {
      throw bad_table(text, fmt::format("the key {} does not name a volume of its own", excerpt(key)));
    }
  }
  return found;
}

/// One entry a volume, with each that has a NEX key repeated.
std::vector<std::vector<double>> entry_for_each_volume(const NrrdText& text, const NumberedKeys& keys,
                                                       std::size_t volumes) {
  const NumberedKeys repeats = numbered_keys(text, "dwmri_nex_", 1);
  std::vector<std::vector<double>> entries;
  for (const auto& [volume, numbers] : keys) {
    if (volume < entries.size() && entries[volume] == numbers) continue;
    if (volume != entries.size()) {
      throw bad_table(
          text, fmt::format("its gradient table goes to volume {} where {} is next", volume, entries.size()));
    }
    const double count = repeats.contains(volume) ? repeats.at(volume).front() : 1;
    if (count < 1 || count != std::floor(count) || count > static_cast<double>(volumes - entries.size())) {
      throw bad_table(
          text, fmt::format("its gradient table at volume {} does not fit its {} volumes", volume, volumes));
    }
    entries.insert(entries.end(), static_cast<std::size_t>(count), numbers);
  }
  if (entries.size() != volumes) {
    throw bad_table(text, fmt::format("its header has {} gradients for {} volumes", entries.size(), volumes));
  }
  return entries;
}

/// The entry's B-matrix, unscaled, in the measurement frame.
Mat3 weighting_of(const std::vector<double>& entry) {
  const std::vector<double>& e = entry;
  if (entry.size() == 6) return {{{e[0], e[1], e[2]}, {e[1], e[3], e[4]}, {e[2], e[4], e[5]}}};
  const Vec3 vector{e[0], e[1], e[2]};
  return {e[0] * vector, e[1] * vector, e[2] * vector};
}

double frobenius_norm(const Mat3& m) {
  return std::sqrt(dot(m[0], m[0]) + dot(m[1], m[1]) + dot(m[2], m[2]));
}

Gradient from_b_matrix(const Mat3& matrix) {
  // A B-matrix is nearly of rank one, so its longest row is nearly its axis, and a few products finish it.
  Vec3 axis = std::ranges::max(matrix, {}, [](const Vec3& row) { return dot(row, row); });
  for (int round = 0; round < 8; ++round) axis = normalised(matrix * axis);
  Gradient gradient{axis, matrix[0][0] + matrix[1][1] + matrix[2][2]};
  for (std::size_t row = 0; row < 3; ++row)
    gradient.cross_terms[row] = matrix[row] - (gradient.b * axis[row]) * axis;
  return gradient;
}

}  // namespace

std::optional<std::vector<Gradient>> read_nrrd_gradients(const NrrdText& text, std::size_t volumes,
                                                         const Mat3& frame) {
  const NumberedKeys vectors = numbered_keys(text, "dwmri_gradient_", 3);
  const NumberedKeys matrices = numbered_keys(text, "dwmri_b-matrix_", 6);
  if (vectors.empty() && matrices.empty()) return std::nullopt;
  const auto b_key = text.pairs().find("dwmri_b-value");
  if (b_key == text.pairs().end()) throw bad_table(text, "its header has gradients but no DWMRI_b-value");
  const double largest_b = key_numbers(text, b_key->first, b_key->second, 1).front();
  if (largest_b < 0) throw bad_table(text, "its DWMRI_b-value is negative");

  const auto entries = entry_for_each_volume(text, vectors.empty() ? matrices : vectors, volumes);
  double largest_norm = 0;
  for (const auto& entry : entries)
    largest_norm = std::max(largest_norm, frobenius_norm(weighting_of(entry)));
  const double scale = largest_norm > 0 ? largest_b / largest_norm : 0;

  std::vector<Gradient> gradients;
  for (const auto& entry : entries) {
    if (entry.size() == 3) {
      const Vec3 vector{entry[0], entry[1], entry[2]};
      gradients.push_back({normalised(frame * vector), scale * dot(vector, vector)});
    } else {
      const Mat3 world = frame * weighting_of(entry) * transposed(frame);
      gradients.push_back(from_b_matrix({scale * world[0], scale * world[1], scale * world[2]}));
    }
    if (!(gradients.back().b >= 0) || !std::isfinite(gradients.back().b)) {
      throw bad_table(text, fmt::format("volume {} has b={}", gradients.size() - 1, gradients.back().b));
    }
  }
  return gradients;
}

bool has_cross_terms(std::span<const Gradient> gradients) {
  // More than the rounding of a matrix that was written with six digits.
  return std::ranges::any_of(gradients, [](const Gradient& gradient) {
    return frobenius_norm(gradient.cross_terms) > 1e-4 * std::max(gradient.b, kMaxUnweightedB);
  });
}

std::string nrrd_gradient_lines(std::span<const Gradient> gradients) {
  const bool as_matrices = has_cross_terms(gradients);
  std::vector<Mat3> matrices;
  double largest = 0;
  for (const auto& [direction, b, cross_terms] : gradients) {
    Mat3& matrix = matrices.emplace_back();
    for (std::size_t row = 0; row < 3; ++row)
      matrix[row] = (b * direction[row]) * direction + cross_terms[row];
    largest = std::max(largest, as_matrices ? frobenius_norm(matrix) : norm(direction) > 0 ? b : 0);
  }
  std::string text = fmt::format("modality:=DWMRI\nDWMRI_b-value:={}\n", largest);
  const double scale = largest > 0 ? 1 / largest : 0;
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    const Mat3& m = matrices[volume];
    const Vec3 vector = std::sqrt(scale * gradients[volume].b) * gradients[volume].direction + Vec3{};
    text += as_matrices ? fmt::format("DWMRI_B-matrix_{:04}:={} {}\n", volume, fmt::join(scale * m[0], " "),
                                      fmt::join(scale * Vec3{m[1][1], m[1][2], m[2][2]}, " "))
                        : fmt::format("DWMRI_gradient_{:04}:={}\n", volume, fmt::join(vector, " "));
  }
  return text;
}

}  // namespace tracta::mri
