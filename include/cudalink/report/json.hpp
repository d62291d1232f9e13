#pragma once

// Output for scripts. Fields may be added, but none is ever renamed or dropped.

#include <nlohmann/json_fwd.hpp>

#include "cudalink/diagnose/diagnosis.hpp"
#include "cudalink/kernels/inventory.hpp"

namespace cudalink {

using Json = nlohmann::ordered_json;

// An object that holds "schema_version".
Json new_document();
// ASCII, so that no name from a scanned file can act on a terminal.
std::string json_text(const Json& document);
Json fixes_json(const std::vector<Fix>& fixes);
Json evidence_json(const std::vector<Evidence>& evidence);
Json errors_json(const std::vector<FileProblem>& problems);
Json findings_json(const Findings& findings);
Json report_document(const Report& report);

std::string report_json(const Report& report);
std::string tree_json(const Report& report);
std::string inventory_json(const std::vector<Inventory>& inventories,
                           const std::vector<FileProblem>& problems);

}  // namespace cudalink
