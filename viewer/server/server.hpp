// A web server for one user's page. It knows nothing of what the page shows.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tracta::viewer {

inline constexpr std::string_view kPlainText = "text/plain; charset=utf-8";
inline constexpr std::string_view kBinary = "application/octet-stream";

struct Request {
  std::map<std::string, std::string, std::less<>> query;
  /// Hands over the body a piece at a time.
  std::function<void(const std::function<void(std::string_view)>&)> read_body;
  /// Raised once the client hangs up or the server stops.
  const std::atomic<bool>* abandoned = nullptr;
};

struct Reply {
  std::string_view type = kPlainText;
  /// The body, end to end.
  std::vector<std::string_view> pieces;
  /// Keeps the pieces alive.
  std::shared_ptr<const void> owner;
};

inline Reply reply_with(std::string_view type, std::vector<std::string> pieces) {
  const auto owner = std::make_shared<const std::vector<std::string>>(std::move(pieces));
  return {type, {owner->begin(), owner->end()}, owner};
}

struct Route {
  /// May run on many threads at once. The client gets the message of an Error that it throws, with
  /// status 400 for a UsageError and 422 for any other.
  std::function<Reply(const Request&)> answer;
  /// A route that takes a body is asked with POST, and any other with GET.
  std::uint64_t max_body_bytes = 0;
};

/// By path below the page's address. The page itself is "".
using Routes = std::map<std::string, Route, std::less<>>;

/// Answers only requests that name this machine as their host and carry the token of its address.
class Server {
 public:
  virtual ~Server() = default;

  virtual std::string address() const = 0;
  /// Leads to `address` once. It is for a command line, which every user of the machine can read.
  virtual std::string single_use_address() const = 0;
  /// Returns soon after `stop` is raised, once every request has been abandoned.
  virtual void serve(const Routes& routes, const std::atomic<bool>& stop) = 0;
};

/// Port 0 takes any that is free.
std::unique_ptr<Server> listen_on_loopback(std::uint16_t port);

/// Asks the desktop to show the server's page, and does not wait. False where there is no way to ask.
bool open_browser(const Server& server);

}  // namespace tracta::viewer

/// The plug-in's one entry point. The caller owns the result.
extern "C" [[gnu::visibility("default")]] tracta::viewer::Server* tracta_listen_on_loopback(
    std::uint16_t port);
