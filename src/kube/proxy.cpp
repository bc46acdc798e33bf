#include "xpk/kube/proxy.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <list>
#include <map>

#include "xpk/kube/errand.hpp"
#include "xpk/kube/kubeconfig.hpp"
#include "xpk/process/server.hpp"

namespace xpk::kube {
namespace {

using process::Server;
using process::Time;

/// One request and its reply, on a connection of their own.
class Exchange {
 public:
  Exchange(Descriptor socket, const HttpRequest& request, HttpReply& reply)
      : socket_(std::move(socket)), unsent_(request.text()), reply_(reply) {}

  pollfd interest() const {
    constexpr short both = POLLIN | POLLOUT;
    return {.fd = socket_.get(), .events = unsent_.empty() ? short{POLLIN} : both, .revents = 0};
  }

  /// True once it has ended, with a reply or without.
  bool advance() {
    if (!unsent_.empty()) {
      const ssize_t count = ::write(socket_.get(), unsent_.data(), unsent_.size());
      // A server that has stopped reading may still say why.
      if (count >= 0 || !would_block()) unsent_.erase(0, count < 0 ? unsent_.size() : count);
    }
    std::array<char, 65536> buffer;  // NOLINT(*-member-init): read() fills it.
    while (reader_.state() == ReplyReader::State::unfinished) {
      const ssize_t count = ::read(socket_.get(), buffer.data(), buffer.size());
      if (count <= 0) return count == 0 || !would_block();
      reader_.take({buffer.data(), static_cast<std::size_t>(count)});
    }
    if (reader_.state() == ReplyReader::State::whole)
      reply_ = {.status = reader_.status(), .body = std::move(reader_.body())};
    return true;
  }

 private:
  static bool would_block() { return errno == EAGAIN || errno == EINTR; }

  Descriptor socket_;
  std::string unsent_;
  ReplyReader reader_;
  HttpReply& reply_;
};

/// Does the work of one kubectl command.
class ProxiedCall final : public process::Task {
 public:
  ProxiedCall(process::Command command, Errand errand, std::shared_ptr<Server> proxy,
              const Environment& environment, Time now)
      : command_(std::move(command)),
        errand_(std::move(errand)),
        proxy_(std::move(proxy)),
        environment_(environment),
        deadline_(now + command_.time_limit),
        replies_(errand_.requests.size()) {}

  void watch(std::vector<pollfd>& descriptors) const override {
    if (kubectl_) return kubectl_->watch(descriptors);
    proxy_->watch(descriptors);
    for (const Exchange& exchange : exchanges_) descriptors.push_back(exchange.interest());
  }

  Time next_look(Time now) const override {
    if (kubectl_) return kubectl_->next_look(now);

    return std::min(deadline_, proxy_->next_look(now));
  }

  std::optional<process::Result> advance(Time now) override {
    using End = process::Result::End;
    if (kubectl_) return kubectl_->advance(now);
    if (is_stopped_ || now >= deadline_)
      return process::Result{.end = is_stopped_ ? End::signalled : End::timed_out};
    proxy_->look(now);
    if (proxy_->state() == Server::State::starting) return std::nullopt;
    if (sent_ > 0 || proxy_->state() == Server::State::serving) {
      if (!exchange()) return std::nullopt;
      if (std::optional<process::Result> result = errand_.result_of(replies_)) return result;
    }
    return kubectl_.emplace(command_, environment_, now).advance(now);
  }

  void stop() override {
    is_stopped_ = true;
    if (kubectl_) kubectl_->stop();
  }

 private:
  /// True once every request has its reply, or has failed.
  bool exchange() {
    constexpr std::size_t most_at_once = 8;
    exchanges_.remove_if([](Exchange& one) { return one.advance(); });
    for (; sent_ < replies_.size() && exchanges_.size() < most_at_once; ++sent_) {
      if (Descriptor socket = proxy_->connect())
        exchanges_.emplace_back(std::move(socket), errand_.requests[sent_], replies_[sent_]);
    }
    return exchanges_.empty();
  }

  process::Command command_;
  Errand errand_;
  std::shared_ptr<Server> proxy_;
  const Environment& environment_;
  Time deadline_;
  std::vector<HttpReply> replies_;
  std::size_t sent_ = 0;
  std::list<Exchange> exchanges_;
  std::optional<process::Child> kubectl_;  ///< Set if the command has to run after all.
  bool is_stopped_ = false;
};

class Proxies {
 public:
  explicit Proxies(Environment environment) : environment_(std::move(environment)) {}

  std::unique_ptr<process::Task> operator()(const process::Command& command, Time now) {
    std::optional<Errand> errand = Errand::of(command);
    if (!errand) return nullptr;
    std::shared_ptr<Server> proxy = proxy_for(errand->kubectl, now);
    if (!proxy || proxy->state() == Server::State::never_served) return nullptr;
    return std::make_unique<ProxiedCall>(command, std::move(*errand), std::move(proxy),
                                         environment_, now);
  }

 private:
  using Ages = std::vector<std::filesystem::file_time_type>;

  struct Proxy {
    std::shared_ptr<Server> server;
    Ages kubeconfig;  ///< kubectl reads it once, when it starts.
  };

  Ages ages_of_kubeconfig(const process::Argv& kubectl) const {
    const std::string& flag = kubectl.back();
    Ages ages;
    std::error_code absent;
    for (const Path& file : flag.starts_with("--kubeconfig=")
                                ? std::vector<Path>{flag.substr(flag.find('=') + 1)}
                                : kubeconfig_files(environment_))
      ages.push_back(std::filesystem::last_write_time(file, absent));
    return ages;
  }

  std::shared_ptr<Server> proxy_for(const process::Argv& kubectl, Time now) {
    const auto command = [&](const Path& socket) {
      process::Argv argv = kubectl;
      append(argv, {"proxy", "--unix-socket=" + socket.string(), "--append-server-path"});
      return argv;
    };
    Proxy& proxy = proxies_[kubectl];
    if (proxy.server) proxy.server->look(now);
    try {
      Ages ages = ages_of_kubeconfig(kubectl);
      if (!proxy.server || proxy.server->state() == Server::State::ended ||
          ages != proxy.kubeconfig)
        proxy = {std::make_shared<Server>(command, "Starting to serve", environment_, now),
                 std::move(ages)};
    } catch (const std::exception&) {  // There is no temporary folder, or no home.
      proxy = {};
    }
    return proxy.server;
  }

  Environment environment_;
  std::map<process::Argv, Proxy> proxies_;
};

}  // namespace

process::Shortcut through_proxies(Environment environment) {
  return Proxies(std::move(environment));
}

}  // namespace xpk::kube
