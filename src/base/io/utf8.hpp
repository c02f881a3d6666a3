#pragma once

#include <string>
#include <string_view>

namespace tracta {

enum class BadBytes { drop, mark };

/// The text as valid UTF-8. The mark is U+FFFD.
std::string valid_utf8(std::string_view text, BadBytes bad_bytes);

}  // namespace tracta
