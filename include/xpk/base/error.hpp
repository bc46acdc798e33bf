#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

namespace xpk {

/// Why a command ends badly. The front end turns it into the exit code.
enum class Fault : std::uint8_t {
  usage,        ///< The request is wrong whatever the cluster holds.
  failure,      ///< The request cannot be, or was not, carried out.
  interrupted,  ///< A signal asked xpk to stop.
};

struct Problem {
  std::string message;  ///< What is wrong, with the values. One line, starting in lower case.
  std::string hint{};   ///< Details and what to do, in sentences. May have several lines.
};

class Error : public std::exception {
 public:
  Error(Fault fault, std::string message, std::string hint = {});
  /// `problems` must not be empty.
  Error(Fault fault, std::vector<Problem> problems);

  Fault fault() const { return fault_; }
  const std::vector<Problem>& problems() const { return problems_; }
  const char* what() const noexcept override { return problems_.front().message.c_str(); }

 private:
  Fault fault_;
  std::vector<Problem> problems_;
};

/// Gathers all that is wrong with a request, so that the user can mend it in one go.
class Problems {
 public:
  void add(std::string message, std::string hint = {});
  void add(const Error& error);
  /// Something that the user should know but that does not stop the command.
  void note(std::string text) { notes_.push_back(std::move(text)); }

  const std::vector<Problem>& all() const { return problems_; }
  const std::vector<std::string>& notes() const { return notes_; }

  /// Throws one Error with every problem, if there are any.
  void raise(Fault fault) const;

 private:
  std::vector<Problem> problems_;
  std::vector<std::string> notes_;
};

}  // namespace xpk
