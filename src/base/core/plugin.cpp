#include "base/core/plugin.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

namespace tracta {

Path folder_of_this_code() {
  Dl_info info;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&folder_of_this_code), &info, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  // The loader has no name for the program itself.
  return std::filesystem::canonical(*object->l_name == '\0' ? "/proc/self/exe" : object->l_name)
      .parent_path();
}

void* plugin_symbol(const char* file, const char* symbol, std::string_view purpose, std::string_view cure) {
  const Path path = folder_of_this_code() / file;
  void* const plugin = dlopen(path.c_str(), RTLD_NOW);
  void* const address = plugin == nullptr ? nullptr : dlsym(plugin, symbol);
  if (address == nullptr)
    throw file_error(path, fmt::format("cannot load {} ({})", purpose, dlerror()), cure);
  return address;
}

}  // namespace tracta
