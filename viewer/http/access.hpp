// Who may ask what. Other users of this machine can reach the port, and so can any site that the
// user's browser has open.
#pragma once

#include <httplib.h>

#include <string>
#include <string_view>

#include "tracta/error.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {

class Refusal : public Error {
 public:
  Refusal(int code, const std::string& cause) : Error(cause), status(code) {}

  int status;
};

/// 128 bits from the system's source of secrets, in hexadecimal.
std::string new_token();

/// Takes the same time wherever they differ.
bool is_token(std::string_view offered, std::string_view token);

/// Refuses a request made under another host's name, or by another site's page.
void check_sender(const httplib::Request& request);

/// The length of the body. Refuses a method or a body that the route does not take.
std::uint64_t checked_body_bytes(const httplib::Request& request, const Route& route);

/// They keep the page from loading, or telling, anything outside.
httplib::Headers protective_headers();

}  // namespace tracta::viewer
