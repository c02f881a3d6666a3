#include "base/io/utf8.hpp"

#include <nlohmann/json.hpp>

namespace tracta {

std::string valid_utf8(std::string_view text, BadBytes bad_bytes) {
  using Handler = nlohmann::json::error_handler_t;
  const Handler handler = bad_bytes == BadBytes::drop ? Handler::ignore : Handler::replace;
  return nlohmann::json::parse(nlohmann::json(text).dump(-1, ' ', false, handler));
}

}  // namespace tracta
