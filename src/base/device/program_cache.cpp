#include "base/device/program_cache.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/core/outputs.hpp"

namespace tracta {
namespace {

Path cache_folder() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return Path(cache) / "tracta";
  const char* const home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? Path(home) / ".cache/tracta" : Path();
}

/// A driver may crash on a damaged binary, so the file's first line vouches for the rest.
std::string cache_header(std::string_view binary) {
  return fmt::format("TRACTA-PROGRAM 1 {} {:016x}", binary.size(), std::hash<std::string_view>{}(binary));
}

}  // namespace

ProgramCache::ProgramCache(std::string_view name, std::string_view key) : file_(cache_folder()) {
  if (!file_.empty()) file_ /= fmt::format("{}-{:016x}.bin", name, std::hash<std::string_view>{}(key));
}

std::string ProgramCache::load() const {
  std::ifstream file(file_, std::ios::binary);
  std::string header;
  std::getline(file, header);
  std::ostringstream rest;
  rest << file.rdbuf();
  return header == cache_header(rest.view()) ? std::move(rest).str() : std::string();
}

void ProgramCache::store(std::string_view binary) const {
  if (file_.empty() || binary.empty()) return;
  try {
    Outputs outputs(true);
    OutputFile& file = outputs.create(file_);
    file.write(cache_header(binary) + "\n");
    file.write(binary);
    outputs.commit();
  } catch (const std::runtime_error&) {
    return;  // The next run compiles again.
  }
}

}  // namespace tracta
