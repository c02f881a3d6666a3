// The fibre files that the page may show, dissect and save: those of the command line, and then its own
// uploads. It asks for them by number.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/core/scratch_folder.hpp"
#include "viewer/dti/dissection.hpp"
#include "viewer/dti/scene.hpp"
#include "viewer/dti/source.hpp"

namespace tracta::viewer {

/// Any thread may call it. A selection is a request with `file`, `regions`, and perhaps `min_length` and
/// `max_length`.
class FibreFiles {
 public:
  /// All three must outlive it.
  FibreFiles(const Scene& scene, const SceneSource& source, const SceneImages& images);

  nlohmann::json describe() const;

  /// Keeps the request's body until the viewer ends, and replies with its number.
  Reply upload(const Request& request, const Execution& execution) const;
  /// A FibreMessage of up to the selection's `points`. With `draft`, a file that is too large to hold is
  /// judged by the sample that is held, and the summary has `is_sample`.
  Reply select(const nlohmann::json& asked, const Execution& execution) const;
  Reply save(const nlohmann::json& asked, const Execution& execution) const;
  /// The `tracts filter` that writes what `save` gives.
  std::string command(const nlohmann::json& asked, const Execution& execution) const;

 private:
  struct File {
    std::size_t number = 0;
    Path path;
    /// What a command calls it.
    std::string name;
    FileMarks marks;
  };

  File unchanged_file(const nlohmann::json& asked) const;
  std::unique_ptr<mri::FibreReader> open(const File& file, const Execution& execution) const;
  FibreSource fibres_of(const File& file, const Execution& execution) const;
  std::shared_ptr<const HeldFibres> held(const File& file, const Execution& execution) const;

  const Scene& scene_;
  const SceneSource& source_;
  const SceneImages& images_;
  mri::MapSampler map_;
  mutable std::mutex mutex_;
  mutable std::vector<File> files_;
  mutable std::size_t numbers_given_ = 0;
  mutable std::optional<ScratchFolder> uploads_;
  mutable std::uint64_t uploaded_bytes_ = 0;
  mutable Recent<std::size_t, HeldFibres> held_;
};

}  // namespace tracta::viewer
