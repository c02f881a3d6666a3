#include "mri/volume_io/gradient_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/progress.hpp"
#include "base/io/number_table.hpp"

namespace tracta::mri {
namespace {

Error wrong_length_error(const Path& table, std::size_t entries, std::string_view what,
                         const ImageHeader& scan) {
  return file_error(table,
                    fmt::format("it has {} {}, but {} has {} volumes", entries, what, scan.path.string(),
                                scan.image.volumes),
                    "Use the table that belongs to this scan, with one entry a volume");
}

void check_b_value(const Path& table, double b, std::size_t line) {
  if (std::isfinite(b) && b >= 0) return;
  throw file_error(table, fmt::format("line {} has the b-value {}", line, b),
                   "Give b-values of 0 or more, in s/mm²");
}

std::vector<Vec3> read_b_vectors(const Path& bvec, const ImageHeader& scan) {
  std::vector<double> values;
  std::size_t width = 0;
  const auto add = [&](std::span<const double> row, std::size_t line) {
    if (width != 0 && row.size() != width) {
      throw file_error(
          bvec, fmt::format("line {} has {} numbers, and the lines above it {}", line, row.size(), width),
          "Give three rows, or three columns, of equal length");
    }
    width = row.size();
    values.insert(values.end(), row.begin(), row.end());
  };
  read_number_rows(bvec, add, "x y z");
  const std::size_t rows = values.size() / width;
  if (rows != 3 && width != 3) {
    throw file_error(bvec, fmt::format("it has {} rows of {} numbers", rows, width),
                     "A bvec has three rows or three columns; give a table of 'x y z b' rows with --grad");
  }
  std::vector<Vec3> vectors(values.size() / 3);
  if (vectors.size() != scan.image.volumes)
    throw wrong_length_error(bvec, vectors.size(), "directions", scan);
  for (std::size_t i = 0; i < values.size(); ++i) {
    (rows == 3 ? vectors[i % width][i / width] : vectors[i / 3][i % 3]) = values[i];
  }
  return vectors;
}

/// Some scanners state one b, and reach the other shells by shorter vectors. Converters may then write each
/// volume's own b and keep the lengths, which must not count twice.
bool do_lengths_scale_b(const Path& table, std::span<const Vec3> vectors, std::span<const double> b_values) {
  struct Weighted {
    double b, length;
  };
  std::vector<Weighted> volumes;
  for (std::size_t volume = 0; volume < vectors.size(); ++volume) {
    const double length = norm(vectors[volume]);
    if (b_values[volume] > kMaxUnweightedB && length > 0) volumes.push_back({b_values[volume], length});
  }
  const auto all_unit_within = [&](double tolerance) {
    return std::ranges::all_of(
        volumes, [&](Weighted each) { return std::abs(2 * std::log(each.length)) <= tolerance; });
  };
  if (all_unit_within(0.01)) return false;

  const Weighted lowest = std::ranges::min(volumes, {}, &Weighted::b);
  const Weighted highest = std::ranges::max(volumes, {}, &Weighted::b);
  // A length goes with the root of b, or with b itself where it was written as a plain weight.
  for (const double power : {2.0, 1.0}) {
    const auto repeats_b = [&](Weighted each) {
      // Scanners round b to as much as 50 s/mm².
      const double tolerance = std::min(0.05 * each.b + 25, (highest.b - lowest.b) / 4);
      return std::abs(highest.b * std::pow(each.length / highest.length, power) - each.b) < tolerance;
    };
    if (std::ranges::all_of(volumes, repeats_b)) return false;
  }
  // The few percent by which a correction of the coils changes a length.
  if (all_unit_within(0.1)) return true;
  const bool is_one_shell = highest.b <= 1.1 * lowest.b;
  const auto [shortest, longest] = std::ranges::minmax(volumes, {}, &Weighted::length);
  if (is_one_shell && longest.length > 1.05 * shortest.length) return true;
  throw file_error(
      table,
      (is_one_shell ? fmt::format("its vectors all have a length near {:.3g}", longest.length)
                    : "the b-values have several shells, and the vectors have lengths that neither are 1 nor "
                      "repeat those shells") +
          ", so it is not clear whether they scale b",
      "Give vectors of unit length, and each volume's own b");
}

/// `vectors` are as stored; `frame` takes them to world axes.
GradientTable make_gradients(const Path& table, std::vector<Vec3> vectors, std::span<const double> b_values,
                             const Mat3& frame, const Execution& execution) {
  for (std::size_t volume = 0; volume < vectors.size(); ++volume) {
    if (std::isfinite(dot(vectors[volume], vectors[volume]))) continue;
    // FSL's eddy writes NaN for an unweighted volume.
    if (b_values[volume] > kMaxUnweightedB) {
      throw file_error(
          table,
          fmt::format("volume {} has b={} and a direction that is not finite", volume, b_values[volume]),
          "Give its direction, or 0 0 0 to leave it out");
    }
    vectors[volume] = {};
  }
  const bool lengths_scale_b = do_lengths_scale_b(table, vectors, b_values);
  if (lengths_scale_b) {
    warn(
        execution,
        fmt::format(
            "{}: its vectors are not of unit length, so each b is multiplied by its vector's squared length.",
            table.string()));
  }
  GradientTable result{.file = table, .frame = frame};
  for (std::size_t volume = 0; volume < vectors.size(); ++volume) {
    const double squared_length = dot(vectors[volume], vectors[volume]);
    result.vector_lengths.push_back(norm(vectors[volume]));
    result.gradients.push_back(
        {normalised(frame * vectors[volume]),
         b_values[volume] * (lengths_scale_b && squared_length > 0 ? squared_length : 1)});
    if (!std::isfinite(result.gradients.back().b) || std::fpclassify(squared_length) == FP_SUBNORMAL) {
      throw file_error(table, fmt::format("volume {} has a vector too long or short to scale its b", volume),
                       "Give vectors of unit length");
    }
  }
  return result;
}

}  // namespace

Mat3 fsl_frame(const Grid& grid) {
  const Mat3 axes = with_unit_columns(grid.voxel_to_world.linear);
  return determinant(axes) > 0 ? axes * Mat3{{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}} : axes;
}

GradientTable gradients_from_numbers(const Path& name, std::span<const double> b_values,
                                     std::vector<Vec3> vectors, const Mat3& frame, const ImageHeader& scan,
                                     const Execution& execution) {
  if (b_values.size() != scan.image.volumes)
    throw wrong_length_error(name, b_values.size(), "b-values", scan);
  if (vectors.size() != scan.image.volumes)
    throw wrong_length_error(name, vectors.size(), "directions", scan);
  for (std::size_t volume = 0; volume < b_values.size(); ++volume)
    check_b_value(name, b_values[volume], volume + 1);
  return make_gradients(name, std::move(vectors), b_values, frame, execution);
}

std::vector<double> read_b_values(const Path& bval, const ImageHeader& scan) {
  std::vector<double> values;
  read_number_rows(bval, [&](std::span<const double> row, std::size_t line) {
    for (const double b : row) check_b_value(bval, b, line);
    values.insert(values.end(), row.begin(), row.end());
  });
  if (values.size() != scan.image.volumes) throw wrong_length_error(bval, values.size(), "b-values", scan);
  return values;
}

GradientTable read_fsl_gradients(const Path& bval, const Path& bvec, const ImageHeader& scan,
                                 const Execution& execution) {
  std::vector<Vec3> vectors = read_b_vectors(bvec, scan);
  return make_gradients(bvec, std::move(vectors), read_b_values(bval, scan), fsl_frame(scan.image.grid),
                        execution);
}

GradientTable read_mrtrix_gradients(const Path& table, const ImageHeader& scan, const Execution& execution) {
  std::vector<Vec3> vectors;
  std::vector<double> b_values;
  const auto add = [&](std::span<const double> row, std::size_t line) {
    if (row.size() != 4) {
      throw file_error(table, fmt::format("line {} has {} numbers, not 4", line, row.size()),
                       "Write one 'x y z b' a line, or give FSL's files with --bval and --bvec");
    }
    check_b_value(table, row[3], line);
    vectors.push_back({row[0], row[1], row[2]});
    b_values.push_back(row[3]);
  };
  read_number_rows(table, add, "x y z b");
  if (vectors.size() != scan.image.volumes) throw wrong_length_error(table, vectors.size(), "rows", scan);
  GradientTable result = make_gradients(table, std::move(vectors), b_values, kIdentity, execution);
  result.vector_lengths.clear();
  return result;
}

std::string format_fsl_bvec(const GradientTable& table, const Grid& grid) {
  const Mat3 to_fsl = inverse(fsl_frame(grid));
  std::string text;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::size_t volume = 0; volume < table.gradients.size(); ++volume) {
      const double length = table.vector_lengths.empty() ? 1 : table.vector_lengths[volume];
      const double component = length * normalised(to_fsl * table.gradients[volume].direction)[axis];
      // Adding zero turns -0 into 0.
      text += fmt::format("{:.10g} ", std::round(component * 1e10) / 1e10 + 0.0);
    }
    text.back() = '\n';
  }
  return text;
}

std::string format_fsl_bval(std::span<const Gradient> gradients) {
  std::string text;
  for (const Gradient& gradient : gradients) text += fmt::format("{:.10g} ", gradient.b);
  text.back() = '\n';
  return text;
}

}  // namespace tracta::mri
