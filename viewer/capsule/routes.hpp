// What the page of `capsule view` may ask. The routes are private to the page, and change with it.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "viewer/capsule/review.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {

/// Writes and commits the folder's files. It is given every warning so far, which it may add to by `warn`.
using Segmenter = std::function<void(const std::vector<std::string>& warnings, const Execution&)>;

class CapsuleService {
 public:
  /// Call `open` or `start` before serving. The page shows `warnings`.
  CapsuleService(picture::Video video, Path folder, std::vector<std::string> warnings,
                 const Execution& execution);
  ~CapsuleService();

  /// Opens the result in the folder.
  void open();
  /// Makes the result on another thread, and then opens it.
  void start(Segmenter segmenter);

  /// The page and all that it asks for. The service must outlive them.
  Routes routes();

  /// Stops the segmenter, and throws what it failed with, if it did.
  void finish();

 private:
  void segment_and_open(const Segmenter& segmenter);
  /// The caller holds `mutex_`.
  Review& review();

  Reply state(const Request& request);
  Reply table(const Request& request);
  Reply picture(const Request& request) const;
  Reply preview(const Request& request);
  Reply save(const Request& request);
  Reply report_file(const Request& request);

  const picture::Video video_;
  const Path folder_;
  Execution execution_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  std::optional<Review> review_;
  /// Counts the saves, so that a page that has missed one cannot undo it.
  std::uint64_t revision_ = 0;
  std::vector<std::string> warnings_;
  std::string stage_ = "Preparing the model";
  double share_done_ = 0;
  std::exception_ptr failure_;
  std::string failure_text_;

  /// Last, so that it ends before what it uses.
  std::jthread worker_;
};

}  // namespace tracta::viewer
