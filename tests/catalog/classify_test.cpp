#include <gtest/gtest.h>

#include <utility>

#include "callgate/catalog/tool.h"
#include "callgate/json/writer.h"

namespace callgate::catalog {
namespace {

Tool classed(std::string_view name, std::string_view description = "", std::string_view more = "") {
  const auto members = json::Members().text("name", name).text("description", description);
  return classify("{" + std::string(members.written()) + (more.empty() ? "" : ",") + std::string(more) + "}");
}

TEST(Classify, SeesThroughNounsThatAreAlsoVerbs) {
  for (const auto& [name, description] : std::initializer_list<std::pair<const char*, const char*>>{
           {"get_orchestration_status", ""},
           {"task_events", "Query the logs of tool calls and file writes"},
           {"crow_orchestrate_status", "Check on a job"},
           {"get_task", ""},
           {"get_assistant_status", ""},
           {"list_deploy_keys", ""},
           {"getMergeRequest", ""},
           {"pull_request_read", ""},
           {"list_refunds", ""}}) {
    const Tool tool = classed(name, description);
    EXPECT_EQ(tool.category, Category::read) << name;
    EXPECT_EQ(tool.severity, Severity::low) << name;
  }
}

TEST(Classify, TakesTheGravestEvidence) {
  const auto category = [](auto... parts) { return to_string(classed(parts...).category); };
  EXPECT_EQ(category("task_list_create"), "Write");
  EXPECT_EQ(category("get_or_create_user"), "Write");
  EXPECT_EQ(category("set_status", "Returns the new status"), "Write");
  EXPECT_EQ(category("get_report", "Deletes the report after reading"), "Destructive");
  EXPECT_EQ(category("branches", "List, create or delete branches"), "Destructive");
  EXPECT_EQ(category("query", "", R"("inputSchema":{"properties":{"sql":{}}})"), "Execute");
  EXPECT_EQ(
      category("view_notes", "", R"("inputSchema":{"properties":{"action":{"enum":["list","erase"]}}})"),
      "Destructive");
  EXPECT_EQ(category("get_output", "Runs a command", R"("inputSchema":{"properties":{"command":{}}})"),
            "Execute");
  EXPECT_EQ(category("records", "List records",
                     R"("inputSchema":{"properties":{"op":{"anyOf":[{"const":"drop"}]}}})"),
            "Destructive");
  EXPECT_EQ(category("compute_instances_stop"), "Execute");
  EXPECT_EQ(category("obliterate_history"), "Other");
  EXPECT_EQ(category("give_admin", "Give a user admin rights"), "Other");
  EXPECT_EQ(category("send_money"), "Financial");
  EXPECT_EQ(category("create_refund"), "Financial");
  EXPECT_EQ(category("git_checkout"), "Write");
  EXPECT_EQ(category("frobnicate"), "Other");
}

TEST(Classify, LetsHintsRaiseARiskAndNeverLowerIt) {
  const auto* read_only = R"("annotations":{"readOnlyHint":true})";
  EXPECT_EQ(classed("drop_table", "", read_only).category, Category::destructive);
  EXPECT_EQ(classed("frobnicate", "", read_only).category, Category::other);
  EXPECT_EQ(classed("get_next", "", R"("annotations":{"readOnlyHint":false})").category, Category::write);
  EXPECT_EQ(classed("get_next", "", R"("annotations":{"destructiveHint":true})").category, Category::write);
}

TEST(Classify, LeavesAServersOrdinaryWorkPossible) {
  const auto* acts = R"("annotations":{"readOnlyHint":false,"destructiveHint":true})";
  EXPECT_EQ(classed("write_file", "", acts).category, Category::write);
  EXPECT_EQ(classed("delete_file", "", acts).category, Category::destructive);
  EXPECT_EQ(
      classed("page_take_screenshot", "Take a picture", R"("annotations":{"readOnlyHint":true})").category,
      Category::read);
  EXPECT_EQ(classed("wiki_search", "Performs a full-text search of the wiki").category, Category::read);
  EXPECT_EQ(classed("wiki_search", "Runs a search and deletes what it finds").category,
            Category::destructive);
  EXPECT_EQ(classed("job", "Runs a script to search the disk").category, Category::execute);
  EXPECT_EQ(classed("get_log", "", R"("annotations":{"readOnlyHint":false},
    "inputSchema":{"properties":{"filename":{"type":"string"}}})")
                .category,
            Category::read);
}

}  // namespace
}  // namespace callgate::catalog
