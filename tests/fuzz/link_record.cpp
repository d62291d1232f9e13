#include "cudalink/link/link_record.hpp"
#include "cudalink/link/read_records.hpp"
#include "fuzz_target.hpp"

void cudalink::fuzz(std::string_view bytes) {
  read_link_records(as_file(bytes, bytes.contains("rule ") ? "build.ninja" : "input"));
}
