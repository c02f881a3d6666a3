// cpp-httplib's own stream reads a header of any length, waits out its timeouts when the server stops,
// and cannot tell a route that the client has gone. This one takes its place.
#pragma once

#include <httplib.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <thread>

namespace tracta::viewer {

/// A flag that `poll` can wait for.
class Event {
 public:
  Event();
  ~Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void raise() const;
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

/// Owns an accepted socket. Every wait ends once `stopping` is raised.
class Connection : public httplib::Stream {
 public:
  Connection(int socket, const Event& stopping) : socket_(socket), stopping_(stopping) {}
  ~Connection() override;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// The stream seems to end after this many more bytes, or this much time.
  void allow(std::uint64_t bytes, std::chrono::seconds time);
  std::uint64_t allowed_bytes() const { return allowed_bytes_; }
  /// The next bytes, valid until the next call. None means the end.
  std::string_view take(std::size_t most);
  /// Blocks until the client hangs up or the server stops, and returns true; or until `done` is raised.
  bool wait_for_hang_up(const Event& done) const;

  bool is_readable() const override;
  bool is_writable() const override;
  ssize_t read(char* bytes, std::size_t size) override;
  ssize_t write(const char* bytes, std::size_t size) override;
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  int socket() const override { return socket_; }

 private:
  using Clock = std::chrono::steady_clock;
  bool wait_for(short events, Clock::time_point deadline) const;

  int socket_;
  const Event& stopping_;
  std::uint64_t allowed_bytes_ = 0;
  Clock::time_point deadline_;
  std::array<char, std::size_t{64} << 10> buffer_;
  std::string_view unread_;
};

/// Raises a flag if the client hangs up, or the server stops, while it lives.
class HangUpWatch {
 public:
  explicit HangUpWatch(const Connection& connection)
      : watcher_([this, &connection] { hung_up_ = connection.wait_for_hang_up(done_); }) {}
  ~HangUpWatch() { done_.raise(); }

  const std::atomic<bool>& hung_up() const { return hung_up_; }

 private:
  std::atomic<bool> hung_up_ = false;
  Event done_;
  std::jthread watcher_;
};

}  // namespace tracta::viewer
