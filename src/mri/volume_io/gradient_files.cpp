#include "mri/volume_io/gradient_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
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

std::vector<double> read_b_values(const Path& bval, const ImageHeader& scan) {
  std::vector<double> values;
  read_number_rows(bval, [&](std::span<const double> row, std::size_t line) {
    for (const double b : row) check_b_value(bval, b, line);
    values.insert(values.end(), row.begin(), row.end());
  });
  if (values.size() != scan.image.volumes) throw wrong_length_error(bval, values.size(), "b-values", scan);
  return values;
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
  const bool lengths_scale_b = std::ranges::any_of(vectors, [](const Vec3& vector) {
    return norm(vector) > 0 && std::abs(std::log(dot(vector, vector))) > 0.01;
  });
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

std::optional<Path> gradient_file_beside(const Path& scan, std::string_view extension) {
  Path base = scan;
  if (lower_case(base.extension().string()) == ".gz") base.replace_extension();
  base.replace_extension();
  const std::string stem = base.filename().string() + ".";
  Path usual = base.parent_path() / (stem + std::string(extension));
  std::error_code error;
  if (exists(usual, error)) return usual;
  std::vector<Path> found;
  for (const auto& entry : std::filesystem::directory_iterator(absolute(base).parent_path(), error)) {
    const std::string name = entry.path().filename().string();
    const std::string ending = name.starts_with(stem) ? lower_case(name.substr(stem.size())) : "";
    if (ending == extension || ending == std::string(extension) + "s")
      found.push_back(base.parent_path() / name);
  }
  if (found.size() > 1) {
    throw file_error(scan, fmt::format("both {} and {} lie beside it", found[0].string(), found[1].string()),
                     fmt::format("Name the right one with --{}", extension));
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

Error missing_table_error(const Path& scan, bool has_bval, bool has_bvec) {
  return file_error(scan,
                    fmt::format("it has no gradient table: no {} file of its name lies beside it",
                                has_bval   ? ".bvec"
                                : has_bvec ? ".bval"
                                           : ".bval or .bvec"),
                    "Name the files with --bval and --bvec, or an MRtrix table with --grad");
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
