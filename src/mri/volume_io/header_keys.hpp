// What a header or a sidecar says in keys of its own choice.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tracta::mri {

struct InAnyLetterCase {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const {
    const auto lower = [](char letter) {
      return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    };
    return std::ranges::lexicographical_compare(a, b, {}, lower, lower);
  }
};

/// A key has a value for each of its lines in a header, or for each item of its array in a sidecar.
using HeaderKeys = std::map<std::string, std::vector<std::string>, InAnyLetterCase>;

/// None where the key is absent.
inline const std::vector<std::string>& values_of(const HeaderKeys& keys, std::string_view name) {
  static const std::vector<std::string> kNone;
  const auto found = keys.find(name);
  return found == keys.end() ? kNone : found->second;
}

}  // namespace tracta::mri
