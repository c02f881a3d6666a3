// What deconvolution asks of a gradient table, of responses and of a mask.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/option_table.hpp"
#include "mri/dwi/shells.hpp"
#include "tracta/error.hpp"
#include "tracta/fod.hpp"

namespace tracta::mri {

/// In the order of FodMethod.
inline constexpr std::array<std::string_view, 3> kFodMethodNames{"auto", "csd", "msmt"};
/// The method alone.
OptionTable<FodOptions> fod_option_table();

inline constexpr std::size_t kLeastConstraints = 45;
inline constexpr std::size_t kMostConstraints = 10'000;

/// An input that cannot serve. A caller that knows its file puts that name before the message.
class UnfitInput : public Error {
 public:
  /// `index` counts among the responses.
  enum class Kind { table, mask, response, directions };

  UnfitInput(Kind input, std::string_view cause, std::string_view cure, std::size_t place = 0)
      : Error(std::string(cause) + ". " + std::string(cure) + "."), kind(input), index(place) {}

  Kind kind;
  std::size_t index;
};

/// How a scan with these options is deconvolved.
struct FodPlan {
  /// Throws UnfitInput. It needs no sample, so a mistake can be refused at once.
  FodPlan(std::span<const Gradient> gradients, const FodOptions& options);

  /// Of responses that were given or estimated, the tissues and the rows that the method uses.
  std::vector<Response> used_of(std::vector<Response> responses) const;

  /// Never `automatic`.
  FodMethod method;
  /// Those that are deconvolved.
  std::vector<Shell> shells;
  /// Beside b=0, and beside shells that are too low or too small to tell tissues apart.
  bool has_one_shell = false;
  /// The place, among all the scan's shells, of the one that `csd` takes.
  std::size_t highest = 0;
  /// How many different axes they have.
  std::size_t axes = 0;
};

/// A response is estimated from how the signal falls between them.
void require_two_b_values(std::span<const Shell> shells);

/// "wm", and then "gm" or "csf" for each further response of a fit.
std::vector<std::string> tissue_names(std::span<const Response> responses);

}  // namespace tracta::mri
