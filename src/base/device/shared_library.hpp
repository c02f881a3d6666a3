#pragma once

#include <dlfcn.h>

#include <string>

namespace tracta {

/// A driver's library. It is never unloaded, since its threads may outlive their last user.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file) : handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) failure_ = dlerror();
  }

  bool is_loaded() const { return handle_ != nullptr; }
  /// The loader's words for the first thing that it could not find, or nothing.
  const std::string& failure() const { return failure_; }

  template <class Function>
  Function* find(const char* name) {
    void* const symbol = is_loaded() ? dlsym(handle_, name) : nullptr;
    if (symbol == nullptr && failure_.empty()) failure_ = dlerror();
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  void* handle_;
  std::string failure_;
};

#define TRACTA_QUOTE(name) #name
/// Declares a member for a function of an API's header, found in the member `library`. Where the header
/// renames the function, as cuda.h does with _v2, the member and the symbol follow it.
#define TRACTA_IMPORT(name) decltype(::name)* const name = library.find<decltype(::name)>(TRACTA_QUOTE(name))

}  // namespace tracta
