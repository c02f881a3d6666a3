// What a front end lends to the steps of a pipeline, and what they tell it in return.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/outputs.hpp"
#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// For one thread at a time.
struct Job {
  /// Notes a file that was read, and keeps the outputs from replacing it.
  void protect(const Path& input) {
    if (outputs != nullptr) outputs->protect(input);
    inputs.push_back(input);
  }

  /// Runs `work` as a part of the stage of this name, and returns its result.
  template <class Work>
  auto timed(std::string_view stage, const Work& work) const {
    if constexpr (std::is_void_v<decltype(work())>) {
      run_stage(stage, work);
    } else {
      std::optional<decltype(work())> result;
      run_stage(stage, [&] { result.emplace(work()); });
      return std::move(*result);
    }
  }

  Execution execution;
  /// Null for a job that writes no file.
  Outputs* outputs = nullptr;
  /// Where a front end times the stages.
  std::function<void(std::string_view, const std::function<void()>&)> run_stage =
      [](std::string_view, const std::function<void()>& work) { work(); };
  std::vector<Path> inputs;
  /// The last image that said where it lies in the world, and the last that did not.
  Path placed_image;
  Path unplaced_image;
  Grid unplaced_grid;
};

/// What a step did, for programs and for people.
struct Summary {
  void add(const Summary& later) {
    figures.update(later.figures);
    lines.insert(lines.end(), later.lines.begin(), later.lines.end());
  }

  nlohmann::ordered_json figures = nlohmann::ordered_json::object();
  /// Whole sentences.
  std::vector<std::string> lines;
};

}  // namespace tracta::mri
