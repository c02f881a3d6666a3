// The Server, on cpp-httplib, which parses requests and writes replies. Its own routing and reading of
// bodies are not used: they would unpack, split and store a body before any limit is checked.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "viewer/http/access.hpp"
#include "viewer/http/connection.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
/// Each open connection holds a thread, and a browser keeps up to six.
constexpr std::size_t kConnectionThreads = 32;
/// A browser also sends the cookies of every other local server.
constexpr std::uint64_t kMaxHeadBytes = std::uint64_t{64} << 10;
constexpr std::chrono::seconds kHeadTime{5};
/// For each piece of a body, not for the whole.
constexpr std::chrono::seconds kBodyTime{30};
constexpr std::chrono::milliseconds kStopCheckPeriod{50};

/// One request and its reply.
struct Exchange {
  Connection& connection;
  /// False after a refusal, which may leave bytes unread.
  bool may_go_on = false;
};

/// cpp-httplib calls its handlers on the connection's thread, but does not pass them the connection.
thread_local Exchange* current_exchange = nullptr;

/// Takes away what would make cpp-httplib cut a reply into ranges, which it does not check, or spend
/// longer on compressing it than on sending it. The request is its own, and not const.
void forgo_ranges_and_compression(const httplib::Request& request) {
  auto& changed = const_cast<httplib::Request&>(request);
  changed.ranges.clear();
  changed.headers.erase("Accept-Encoding");
}

void read_body(Connection& connection, const std::function<void(std::string_view)>& sink) {
  while (connection.allowed_bytes() > 0) {
    connection.allow(connection.allowed_bytes(), kBodyTime);
    const std::string_view piece = connection.take(std::numeric_limits<std::size_t>::max());
    if (piece.empty()) throw Refusal(400, "The body ends before its Content-Length.");
    sink(piece);
  }
}

void send_reply(httplib::Response& response, const Reply& reply) {
  std::size_t bytes = 0;
  for (const std::string_view piece : reply.pieces) bytes += piece.size();
  response.status = 200;
  if (bytes == 0) return;
  response.set_content_provider(bytes, std::string(reply.type), [reply](auto, auto, httplib::DataSink& sink) {
    return std::ranges::all_of(
        reply.pieces, [&](std::string_view piece) { return sink.write(piece.data(), piece.size()); });
  });
}

void refuse(httplib::Response& response, int status, std::string_view cause) {
  response.status = status;
  response.set_content(fmt::format("{}\n", cause), std::string(kPlainText));
}

/// Adds the cause where cpp-httplib itself has refused a request.
httplib::Server::HandlerResponse finish_refusal(const httplib::Request& request,
                                                httplib::Response& response) {
  forgo_ranges_and_compression(request);
  if (response.body.empty()) {
    refuse(response, response.status,
           response.status == 414 ? "The address is too long."
                                  : "The request is not well-formed HTTP, or its headers are too large.");
  }
  response.set_header("Connection", "close");
  return httplib::Server::HandlerResponse::Handled;
}

class HttpServer : public viewer::Server, private httplib::Server {
 public:
  explicit HttpServer(std::uint16_t port) : port_(port) {
    new_task_queue = [] { return new httplib::ThreadPool(kConnectionThreads); };
    set_tcp_nodelay(true);
    set_keep_alive_max_count(std::numeric_limits<int>::max());
    set_keep_alive_timeout(kHeadTime.count());
    set_default_headers(protective_headers());
    set_error_handler(HandlerWithResponse(finish_refusal));
    // The default, SO_REUSEPORT, would silently share a port that is in use.
    set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    if (port == 0) port_ = bind_to_any_port(kLoopback);
    if (port == 0 ? port_ < 0 : !bind_to_port(kLoopback, port)) {
      const char* cause = errno == EADDRINUSE ? "it is already in use" : std::strerror(errno);
      throw Error(fmt::format("cannot listen on port {}: {}. Choose another with --port, or leave that out.",
                              port, cause));
    }
    // Its own queue of five is too short for a page's modules.
    ::listen(svr_sock_, SOMAXCONN);
  }

  std::string address() const override { return address_with(token_); }
  std::string single_use_address() const override { return address_with(single_use_token_); }

  void serve(const Routes& routes, const std::atomic<bool>& stop_flag) override {
    set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
      answer_or_refuse(routes, request, response);
      return HandlerResponse::Handled;
    });
    // A signal handler can only raise a flag, so someone has to look at it.
    const std::jthread stopper([&](const std::stop_token& ended) {
      while (!ended.stop_requested() && !(stop_flag && is_running())) {
        std::this_thread::sleep_for(kStopCheckPeriod);
      }
      stopping_.raise();
      stop();
    });
    if (!listen_after_bind()) throw Error("the viewer can accept no more connections. Start it again.");
  }

 private:
  std::string address_with(std::string_view token) const {
    return fmt::format("http://{}:{}/{}/", kLoopback, port_, token);
  }

  bool process_and_close_socket(int socket) override {
    Connection connection(socket, stopping_);
    for (bool go_on = true; go_on;) {
      Exchange exchange{connection};
      current_exchange = &exchange;
      connection.allow(kMaxHeadBytes, kHeadTime);
      bool client_closes = false;
      go_on =
          process_request(connection, false, client_closes, nullptr) && exchange.may_go_on && !client_closes;
      current_exchange = nullptr;
    }
    return true;
  }

  void answer_or_refuse(const Routes& routes, const httplib::Request& request, httplib::Response& response) {
    forgo_ranges_and_compression(request);
    try {
      answer(routes, request, response);
    } catch (const Refusal& refusal) {
      refuse(response, refusal.status, refusal.what());
    } catch (const UsageError& error) {
      refuse(response, 400, error.what());
    } catch (const Error& error) {
      refuse(response, 422, error.what());
    } catch (const std::bad_alloc&) {
      refuse(response, 503, "The server is out of memory. Ask for less.");
    } catch (const std::exception& error) {
      refuse(response, 500, error.what());
    }
  }

  void answer(const Routes& routes, const httplib::Request& request, httplib::Response& response) {
    check_sender(request);
    const std::string_view path = request.path;
    const std::string root = "/" + token_ + "/";
    if (!is_token(path.substr(0, root.size()), root)) {
      const bool lacks_slash = is_token(path, "/" + token_);
      if (!lacks_slash &&
          (!is_token(path, "/" + single_use_token_ + "/") || single_use_spent_.exchange(true))) {
        throw Refusal(403, "The token is missing or wrong. Open the whole address that tracta printed.");
      }
      response.set_redirect(root, 303);
      response.set_header("Connection", "close");
      return;
    }
    const auto found = routes.find(path.substr(root.size()));
    if (found == routes.end()) throw Refusal(404, "There is nothing at this address.");

    Connection& connection = current_exchange->connection;
    connection.allow(checked_body_bytes(request, found->second), kBodyTime);
    const HangUpWatch watch(connection);
    send_reply(response, found->second.answer({
                             .query = {request.params.begin(), request.params.end()},
                             .read_body = [&](const auto& sink) { read_body(connection, sink); },
                             .abandoned = &watch.hung_up(),
                         }));
    current_exchange->may_go_on = connection.allowed_bytes() == 0;
  }

  int port_;
  const std::string token_ = new_token();
  const std::string single_use_token_ = new_token();
  std::atomic<bool> single_use_spent_ = false;
  Event stopping_;
};

}  // namespace
}  // namespace tracta::viewer

tracta::viewer::Server* tracta_listen_on_loopback(std::uint16_t port) {
  return new tracta::viewer::HttpServer(port);
}
