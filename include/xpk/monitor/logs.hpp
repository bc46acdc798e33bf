#pragma once

#include <functional>
#include <map>
#include <span>

#include "xpk/base/time.hpp"
#include "xpk/monitor/pods.hpp"
#include "xpk/plan/retry.hpp"

namespace xpk::monitor {

struct LogLine {
  std::string_view pod;
  std::string_view container;
  std::string_view time;
  std::string_view text;  ///< As the program wrote it, without its line break.
};

/// Returns false once it wants no more.
using LogSink = std::function<bool(std::span<const LogLine>)>;

/// `text` without colour codes or other controls. What a progress bar redraws is on lines of its
/// own.
std::string plain_log_text(std::string_view text);

/// Reads the logs of pods, each line once, however often a connection has to be made again.
class LogReader {
 public:
  /// Each takes a kubectl for as long as it is followed.
  static constexpr int most_followed_pods = 64;

  /// `tail` limits each container that has a log when the reader first sees its pods.
  LogReader(Subject subject, PodChoice choice, std::optional<int> tail, LogSink sink);

  /// Leaves out the lines from before then.
  void start_at(WallTime time);

  const PodChoice& choice() const { return choice_; }
  bool has_found_a_log() const { return !sources_.empty(); }
  bool is_wanted() const { return is_wanted_; }

  /// Reads what has not been read yet, a few containers at a time. Throws Error, after reading
  /// the others, if some cannot be read.
  void read(plan::Executor& executor, std::span<const Pod> pods);

  /// Starts a stream for each container that can have news and has none.
  void follow(plan::Streams& streams, std::span<const Pod> pods);
  /// False if the event is of another stream. Throws Error if trying again cannot help.
  bool take(const plan::Streams::Event& event, process::Time now);
  bool has_streams() const { return !streams_.empty(); }
  /// Why some container's log cannot be had just now. Empty if all is well.
  std::string trouble() const;

  /// The first call for a container.
  plan::Step outline(const std::string& pod, const std::string& container, bool follows) const;

 private:
  struct Source {
    std::string pod;
    std::string container;
    std::optional<int> tail{};

    /// The time of the last line, and how many lines had it.
    std::string last_time{};
    int lines_at_last_time = 0;
    /// How many of those the stream has yet to repeat. Unset once it has reached new lines.
    std::optional<int> repeats{};

    bool is_streaming = false;
    bool is_last_read = false;  ///< Whether nothing can follow what the stream gives.
    bool is_complete = false;
    process::Time due{};
    int failures = 0;
    std::optional<plan::Failure> failure{};

    bool is_news(std::string_view time);
  };

  /// Calls `visit` for each chosen container that has a log.
  void visit_sources(std::span<const Pod> pods,
                     const std::function<void(const Pod&, const Container&, Source&)>& visit);
  plan::Step call_for(const Source& source, bool follows) const;
  void start(plan::Streams& streams, Source& source, bool follows);
  void pass_on(Source& source, std::string_view text);

  Subject subject_;
  PodChoice choice_;
  std::optional<int> tail_;
  std::string since_;
  LogSink sink_;
  bool is_wanted_ = true;
  plan::Persistence persistence_;
  std::map<std::pair<std::string, std::string>, Source> sources_;  ///< By pod uid and container.
  std::map<process::ChildId, Source*> streams_;
};

}  // namespace xpk::monitor
