#include "base/core/plugin.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include "base/core/failure.hpp"

namespace tracta {
namespace {

Path file_of_this_code() {
  Dl_info info;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&file_of_this_code), &info, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  // The loader has no name for the program itself.
  return std::filesystem::canonical(*object->l_name == '\0' ? "/proc/self/exe" : object->l_name);
}

}  // namespace

void* plugin_symbol(const char* file, const char* symbol, std::string_view purpose, std::string_view cure) {
  const Path path = file_of_this_code().parent_path() / file;
  void* const plugin = dlopen(path.c_str(), RTLD_NOW);
  void* const address = plugin == nullptr ? nullptr : dlsym(plugin, symbol);
  if (address == nullptr)
    throw file_error(path, fmt::format("cannot load {} ({})", purpose, dlerror()), cure);
  return address;
}

}  // namespace tracta
