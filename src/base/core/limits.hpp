// Sizes past which a text is refused. docs/formats.md lists them for users.
#pragma once

#include <cstddef>

namespace tracta {

inline constexpr std::size_t kMaxHeaderBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxTextFileBytes = std::size_t{1} << 30;

}  // namespace tracta
