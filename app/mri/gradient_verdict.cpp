#include "app/mri/gradient_verdict.hpp"

#include <fmt/core.h>

namespace tracta::app {

mri::GradientCheck check_table(Session& session, const Image& tensor, const Mat3& frame) {
  mri::GradientCheck check =
      session.timed("check", [&] { return mri::check_gradients(tensor, frame, session.execution()); });
  constexpr std::array kVerdicts{"right", "wrong", "unclear"};
  Json& summary = session.summary()["gradient_check"];
  summary = {{"device", session.execution().device == "reference" ? "reference" : "cpu"},
             {"verdict", kVerdicts.at(static_cast<std::size_t>(check.verdict))},
             {"best", check.ranking[check.chosen].axes},
             {"lead", check.lead},
             {"seeds", check.seeds}};
  for (const mri::GradientVariant& variant : check.ranking) {
    summary["ranking"].push_back({{"axes", variant.axes}, {"mean_length_mm", variant.mean_length_mm}});
  }
  return check;
}

std::string describe(const mri::GradientCheck& check) {
  const mri::GradientVariant& best = check.ranking.front();
  const double lead_percent = 100 * (check.lead - 1);
  if (check.verdict == mri::GradientVerdict::right) {
    return fmt::format(
        "The gradient table is right: its fibres are {:.0f}% longer than with any flip or swap.",
        lead_percent);
  }
  if (check.verdict == mri::GradientVerdict::wrong) {
    return fmt::format(
        "The gradient table is flipped or swapped: with its axes as '{}', fibres are {:.1f} mm long rather "
        "than {:.1f} mm, and {:.0f}% longer than with any other.",
        best.axes, best.mean_length_mm, check.ranking[check.given].mean_length_mm, lead_percent);
  }
  if (check.seeds == 0)
    return "This scan cannot tell whether the gradient table is right: it has almost no anisotropy.";
  return fmt::format(
      "This scan cannot tell whether the gradient table is right: fibres are {:.1f} mm long with its axes "
      "as '{}' and {:.1f} mm as '{}'.{}",
      best.mean_length_mm, best.axes, check.ranking[1].mean_length_mm, check.ranking[1].axes,
      check.chosen == check.given
          ? ""
          : fmt::format(" As given they are only {:.1f} mm.", check.ranking[check.given].mean_length_mm));
}

}  // namespace tracta::app
