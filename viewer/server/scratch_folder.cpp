#include "viewer/server/scratch_folder.hpp"

#include <cerrno>
#include <cstdlib>

namespace tracta::viewer {

ScratchFolder::ScratchFolder() {
  const Path parent = std::filesystem::temp_directory_path();
  std::string name = parent / "tracta-view-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw system_error(parent, "make a folder in it", errno);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tracta::viewer
