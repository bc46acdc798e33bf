#include "xpk/base/checks.hpp"

#include "support/support.hpp"
#include "xpk/base/json.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/base/version.hpp"

namespace xpk {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(CheckNumber, TakesWholeNumbersInRange) {
  Problems problems;
  EXPECT_EQ(check_number(problems, "--n", "010", {1, 10}), 10);
  EXPECT_EQ(check_number(problems, "--n", " 1 ", {1, 10}), 1);
  EXPECT_THAT(problems.all(), IsEmpty());
}

TEST(CheckNumber, RefusesTheRestAndGivesTheRange) {
  for (const std::string text : {"0", "11", "", "abc", "1.5", "4294967297"}) {
    Problems problems;
    check_number(problems, "--n", text, {1, 10});
    EXPECT_THAT(test::texts_of(problems),
                ElementsAre("--n cannot be '" + text + "'\nGive a whole number from 1 to 10."));
  }
}

TEST(CheckName, TakesUpToFortyCharacters) {
  Problems problems;
  for (const std::string& name : Strings{"a", "no", "run-1", std::string(40, 'a')}) {
    check_name(problems, "--workload", name);
  }
  EXPECT_THAT(problems.all(), IsEmpty());
}

TEST(CheckName, OffersTheClosestValidName) {
  const std::map<std::string, std::string> endings = {
      {"My_Run", "Try my-run."},
      {"1st", "Try st."},
      {"run-", "Try run."},
      {"a.b", "Try a-b."},
      {std::string(41, 'a'), "Try " + std::string(40, 'a') + "."},
      {"", "starts with a letter."},
  };
  for (const auto& [name, ending] : endings) {
    Problems problems;
    check_name(problems, "--workload", name);
    EXPECT_THAT(test::texts_of(problems), ElementsAre(testing::EndsWith(ending))) << name;
  }
}

TEST(Problems, RaisesAllAtOnceAndNeverForANote) {
  Problems problems;
  problems.note("harmless");
  EXPECT_NO_THROW(problems.raise(Fault::usage));
  problems.add("first", "Mend it.");
  problems.add(Error(Fault::failure, "second"));
  EXPECT_EQ(test::error_of([&] { problems.raise(Fault::usage); }), "first\nMend it.\nsecond\n");
}

TEST(Versions, AreOrderedByValue) {
  const Strings rising = {"v0.9.1",          "v0.17.1-rc.1", "1.34.3-gke.999",
                          "1.34.3-gke.1000", "1.35.9",       "1.35.10"};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      EXPECT_EQ(is_older(rising[i], rising[j]), i < j) << rising[i] << " " << rising[j];
    }
  }
}

TEST(Versions, WhatIsNoVersionIsNeitherOlderNorNewer) {
  for (const char* text : {"", "main", "7", "1..2", "v1.x"}) {
    EXPECT_FALSE(is_older(text, "v99.0.0") || is_older("v0.0.1", text)) << text;
  }
}

TEST(Quantities, HaveTheirKubernetesValues) {
  const std::map<std::string, double> values = {{"4", 4},        {"500m", 0.5},     {"2k", 2000},
                                                {"1e3", 1000},   {"1E", 1e18},      {".5Ki", 512},
                                                {"4Gi", 0x1p32}, {"4096Mi", 0x1p32}};
  for (const auto& [text, value] : values) EXPECT_EQ(parse_quantity(text), value) << text;
  for (const char* text : {"", "Gi", "-1", "inf", "4GB", "4 Gi", "."}) {
    EXPECT_EQ(parse_quantity(text), std::nullopt) << text;
  }
}

TEST(Replies, WhatIsMissingOrOfAnotherTypeIsEmpty) {
  const Json reply = R"({"a": [{"n": "12", "on": true}], "labels": {"x/y": "z"}, "n": 3})"_json;
  EXPECT_EQ(number_at(reply, "/a/0/n"), 12);
  EXPECT_EQ(number_at(reply, "/n"), 3);
  EXPECT_TRUE(flag_at(reply, "/a/0/on"));
  EXPECT_EQ(entry_at(reply, "/labels", "x/y"), "z");
  EXPECT_EQ(text_at(reply, "/n"), "");
  for (const char* path : {"/b/c", "/a/1", "/a/-1", "/a/x", "/n/deeper"}) {
    EXPECT_TRUE(at(reply, path).is_null()) << path;
  }
}

TEST(Replies, OneThatIsNotJsonIsAnError) {
  for (const char* text : {"", "<html>", "{\"cut\": ", "null"}) {
    EXPECT_THAT(test::error_of([&] { parse_reply(text, "gcloud"); }),
                HasSubstr("gcloud did not answer in JSON"));
  }
}

}  // namespace
}  // namespace xpk
