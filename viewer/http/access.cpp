#include "viewer/http/access.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "base/core/failure.hpp"
#include "base/core/text.hpp"

namespace tracta::viewer {
namespace {

/// Any port will do, since the near end of an SSH tunnel has its own.
bool is_loopback(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && parse_integer(host.substr(colon + 1))) host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "[::1]" || lower_case(host) == "localhost";
}

}  // namespace

std::string new_token() {
  std::array<std::uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) throw system_error("the viewer", "make a token", errno);
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

bool is_token(std::string_view offered, std::string_view token) {
  if (offered.size() != token.size()) return false;
  int difference = 0;
  for (std::size_t at = 0; at < token.size(); ++at) difference |= offered[at] ^ token[at];
  return difference == 0;
}

void check_sender(const httplib::Request& request) {
  const std::string host = request.get_header_value("Host");
  if (request.get_header_value_count("Host") != 1 || !is_loopback(host)) {
    throw Refusal(403, "The Host must be 127.0.0.1 or localhost. From another machine, use an SSH tunnel.");
  }
  if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host) {
    throw Refusal(403, "The Origin is another site. Only the viewer's own page may ask.");
  }
}

std::uint64_t checked_body_bytes(const httplib::Request& request, const Route& route) {
  const bool takes_body = route.max_body_bytes > 0;
  if (takes_body ? request.method != "POST" : request.method != "GET" && request.method != "HEAD") {
    throw Refusal(405, fmt::format("This address takes {} only.", takes_body ? "POST" : "GET"));
  }
  const std::size_t lengths = request.get_header_value_count("Content-Length");
  if (request.has_header("Transfer-Encoding") || (takes_body && lengths == 0)) {
    throw Refusal(411, "A body needs a Content-Length, and no Transfer-Encoding.");
  }
  if (lengths == 0) return 0;
  const std::int64_t bytes = parse_integer(request.get_header_value("Content-Length")).value_or(-1);
  if (lengths > 1 || bytes < 0) throw Refusal(400, "The Content-Length is not one whole number.");
  if (static_cast<std::uint64_t>(bytes) > route.max_body_bytes) {
    throw Refusal(
        413, fmt::format("This is too large: {} bytes, where the limit is {}.", bytes, route.max_body_bytes));
  }
  return static_cast<std::uint64_t>(bytes);
}

httplib::Headers protective_headers() {
  return {
      {"Content-Security-Policy",
       "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; "
       "frame-ancestors 'none'"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
      // The address holds the token. With no-referrer a browser may send the page's Origin as "null".
      {"Referrer-Policy", "same-origin"},
      // Images of a person do not belong in a cache on disk.
      {"Cache-Control", "no-store"},
  };
}

}  // namespace tracta::viewer
