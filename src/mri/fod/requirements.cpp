#include "mri/fod/requirements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "base/core/text.hpp"
#include "base/math/algebra.hpp"

#include "mri/fod/axes.hpp"

namespace tracta::mri {
namespace {

using Kind = UnfitInput::Kind;

constexpr std::array kFodOptions{
    option_for<FodOptions, &FodOptions::method>({"method",
                                                 "M",
                                                 "Deconvolve the highest shell (csd), or all shells into "
                                                 "three tissues (msmt); auto is msmt for two or more shells",
                                                 "the method",
                                                 {},
                                                 kFodMethodNames})};

std::string b_values_of(std::span<const Shell> shells) {
  std::vector<double> values;
  for (const Shell& shell : shells) values.push_back(shell.b);
  return fmt::format("b = {}", fmt::join(values, ", "));
}

/// The angle within which every direction in space has one of these axes, in degrees.
double widest_gap(std::span<const Vec3> axes) {
  double least = 1;
  for (const Vec3& probe : even_axes()) {
    double nearest = 0;
    for (const Vec3& axis : axes) nearest = std::max(nearest, std::abs(dot(axis, probe)));
    least = std::min(least, nearest);
  }
  return std::acos(least) * 180 / std::numbers::pi;
}

std::size_t count_axes(std::span<const Gradient> gradients, std::span<const Shell> shells,
                       std::string_view which) {
  constexpr std::size_t kLeastAxes = 12;
  constexpr double kWidestGapDegrees = 50;
  std::vector<Vec3> axes;
  for (const Shell& shell : shells) {
    for (const std::size_t volume : shell.volumes) {
      if (shell.b > 0) add_if_new_axis(axes, gradients[volume].direction);
    }
  }
  if (axes.size() < kLeastAxes) {
    throw UnfitInput(Kind::table,
                     fmt::format("too few directions for deconvolution: {} {}, and it needs {}", which,
                                 axes.size(), kLeastAxes),
                     "Use the tensor, with `tracta dti fit` and `tracta dti track`");
  }
  if (const double gap = widest_gap(axes); gap > kWidestGapDegrees) {
    throw UnfitInput(
        Kind::table,
        fmt::format("its directions do not cover the sphere: one axis is {:.0f}° from them all", gap),
        "Check that it is this scan's whole table");
  }
  return axes.size();
}

/// The shell that holds all the weighted volumes but a few, where there is one.
std::optional<std::size_t> only_shell(std::span<const Shell> shells) {
  // Lower shells measure perfusion.
  constexpr double kLeastB = 250;
  constexpr std::size_t kLeastVolumes = 6;
  const auto size_of = [](const Shell& shell) { return shell.b < kLeastB ? 0 : shell.volumes.size(); };
  const auto largest = std::ranges::max_element(shells, {}, size_of);
  std::size_t others = 0;
  for (const Shell& shell : shells) others += &shell == &*largest ? 0 : size_of(shell);
  if (size_of(*largest) == 0 || others >= kLeastVolumes) return std::nullopt;
  return largest - shells.begin();
}

bool is_isotropic(const Response& response) {
  return std::ranges::all_of(response, [](const std::vector<double>& row) {
    return std::all_of(row.begin() + 1, row.end(), [](double term) { return term == 0; });
  });
}

/// The share of the lowest shell's signal that is left in the next.
double signal_left(const Response& response) { return response[1][0] / response[0][0]; }

void check_response(std::span<const Response> responses, std::size_t index, FodMethod method,
                    std::span<const Shell> shells) {
  const Response& response = responses[index];
  const auto refuse = [&](std::string_view cause, std::string_view cure) {
    throw UnfitInput(Kind::response, cause, cure, index);
  };
  constexpr std::string_view kOrderCure =
      "Give the responses of white matter, grey matter and CSF, in that order";
  if (response.size() != shells.size() && !(method == FodMethod::csd && response.size() == 1)) {
    refuse(
        fmt::format("the response has the wrong number of shells: {}, for a scan with {} ({})",
                    count_of(response.size(), "row"), count_of(shells.size(), "shell"), b_values_of(shells)),
        response.size() == 1 ? "Give a row for each shell, or use --method csd"
                             : "Give this protocol's response, with a row for each shell");
  }
  for (const std::vector<double>& row : response) {
    if (row.empty() || !std::ranges::all_of(row, [](double term) { return std::abs(term) < 1e30; }))
      refuse("the response has an empty row, or a number that is not finite", "Estimate it again");
  }
  // The mean signal of fluid at high b may be 0 within noise.
  const bool has_signal = response.front()[0] > 1e-30 && (index > 0 || response.back()[0] > 1e-30);
  if (!has_signal) refuse("the response has no signal: its l=0 term is not positive", "Estimate it again");
  if (response.size() > 1 && response.back()[0] > response.front()[0])
    refuse("the response's signal rises from its first row to its last", "Give its rows by rising b");
  if (index == 0 && !(response.back().size() > 1 && response.back()[1] < 0))
    refuse("the first response is not that of a fibre, whose l=2 term is negative", kOrderCure);
  if (index > 0 && !is_isotropic(response)) refuse("a response after the first is not isotropic", kOrderCure);
  if (index == 2 && response.size() > 1 && responses[1].size() > 1 &&
      signal_left(response) >= signal_left(responses[1]))
    refuse("the third response fades no faster than the second, so it is not that of CSF", kOrderCure);
}

void check_directions(std::span<const Vec3> directions) {
  constexpr double kWidestGapDegrees = 30;
  constexpr std::string_view kCure =
      "Give some hundreds that are evenly spread, as MRtrix3's dirgen makes them";
  if (directions.size() < kLeastConstraints || directions.size() > kMostConstraints) {
    throw UnfitInput(Kind::directions,
                     fmt::format("there are {}, and {} to {} are needed",
                                 count_of(directions.size(), "constraint direction"), kLeastConstraints,
                                 with_commas(kMostConstraints)),
                     kCure);
  }
  if (!std::ranges::all_of(directions,
                           [](const Vec3& direction) { return std::abs(norm(direction) - 1) < 1e-4; }))
    throw UnfitInput(Kind::directions, "a constraint direction is not a unit vector", kCure);
  if (widest_gap(directions) > kWidestGapDegrees)
    throw UnfitInput(Kind::directions, "the constraint directions do not cover the sphere", kCure);
}

}  // namespace

OptionTable<FodOptions> fod_option_table() { return kFodOptions; }

void require_two_b_values(std::span<const Shell> shells) {
  if (shells.size() >= 2) return;
  throw UnfitInput(Kind::table, "it has no b=0 volume and no second shell, so no response can be estimated",
                   "Give the whole scan, or a response with --response");
}

FodPlan::FodPlan(std::span<const Gradient> gradients, const FodOptions& options)
    : method(options.method), shells(shells_of(gradients)) {
  if (options.responses.size() > 3)
    throw UsageError("give at most three responses: white matter, grey matter and CSF.");
  const auto weighted = std::ranges::count_if(shells, [](const Shell& shell) { return shell.b > 0; });
  if (weighted == 0) {
    throw UnfitInput(
        Kind::table,
        fmt::format("too few directions for deconvolution: no volume has a direction and b above {}",
                    kMaxUnweightedB),
        "Check that it is this scan's table, with b in s/mm²");
  }
  const std::vector<Shell> all = shells;
  const std::optional<std::size_t> only = only_shell(all);
  has_one_shell = only || weighted == 1;
  highest = only.value_or(all.size() - 1);
  if (method == FodMethod::automatic) method = has_one_shell ? FodMethod::csd : FodMethod::msmt;
  if (method == FodMethod::csd) shells = {all[highest]};
  axes = count_axes(gradients, shells,
                    method == FodMethod::csd && weighted > 1
                        ? fmt::format("the shell at b = {} has", all[highest].b)
                        : "the scan has");
  if (options.responses.empty()) require_two_b_values(all);
  for (std::size_t index = 0; index < options.responses.size(); ++index)
    check_response(options.responses, index, method, all);
  if (method == FodMethod::msmt && options.responses.size() > all.size()) {
    throw UnfitInput(
        Kind::response,
        fmt::format("{} tissues need as many shells, and the scan has only {}", options.responses.size(),
                    b_values_of(all)),
        all.size() == 2 ? "Give the responses of white matter and CSF alone" : "Use --method csd",
        all.size());
  }
  if (!options.directions.empty()) check_directions(options.directions);
}

std::vector<Response> FodPlan::used_of(std::vector<Response> responses) const {
  if (method == FodMethod::msmt) return responses;
  const Response& white = responses.front();
  return {{white.size() == 1 ? white.front() : white[highest]}};
}

std::vector<std::string> tissue_names(std::span<const Response> responses) {
  if (responses.size() == 3) return {"wm", "gm", "csf"};
  if (responses.size() == 1) return {"wm"};
  // Grey matter fades about as white does, and CSF two to four times as fast.
  constexpr double kLeastCsfRatio = 1.6;
  return {"wm",
          signal_left(responses[1]) < std::pow(signal_left(responses[0]), kLeastCsfRatio) ? "csf" : "gm"};
}

}  // namespace tracta::mri
