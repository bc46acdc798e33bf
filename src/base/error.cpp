#include "xpk/base/error.hpp"

#include "xpk/base/text.hpp"

namespace xpk {

Error::Error(Fault fault, std::string message, std::string hint)
    : fault_(fault), problems_{{.message = std::move(message), .hint = std::move(hint)}} {}

Error::Error(Fault fault, std::vector<Problem> problems)
    : fault_(fault), problems_(std::move(problems)) {}

void Problems::add(std::string message, std::string hint) {
  problems_.push_back({.message = std::move(message), .hint = std::move(hint)});
}

void Problems::add(const Error& error) { append(problems_, error.problems()); }

void Problems::raise(Fault fault) const {
  if (!problems_.empty()) throw Error(fault, problems_);
}

}  // namespace xpk
