#include "cudalink/base/text.hpp"

#include <catch2/catch_test_macros.hpp>

#include "cudalink/base/path.hpp"
#include "cudalink/tables/libraries.hpp"

using namespace cudalink;

TEST_CASE("text that could act on a terminal is spelt out") {
  CHECK(printable("a\x1b[2Jb\n") == "a\\x1b[2Jb\\x0a");
  CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
  CHECK(printable("\xff\xc0\xaf\xe2\x82") == "\\xff\\xc0\\xaf\\xe2\\x82");
  CHECK(printable("größe 日本") == "größe 日本");
}

TEST_CASE("a word is quoted only as much as a shell needs") {
  CHECK(shell_quote("/opt/lib-1.2/libc10.so") == "/opt/lib-1.2/libc10.so");
  CHECK(shell_quote("$ORIGIN/a b") == "'$ORIGIN/a b'");
  CHECK(shell_quote("it's") == R"('it'\''s')");
  CHECK(shell_quote("a\n'b") == R"($'a\x0a\'b')");
  CHECK(shell_quote("") == "''");
}

TEST_CASE("tidying a path never folds dot-dot") {
  CHECK(tidy_path("/a//./b/../c/") == "/a/b/../c");
  CHECK(tidy_path("./") == ".");
  CHECK(is_inside("/a/b", "/a"));
  CHECK_FALSE(is_inside("/ab", "/a"));
}

TEST_CASE("a library has one stem in every format") {
  for (const char* name : {"/x/libtorch_cuda.so", "libtorch_cuda.so.2.1", "TORCH_CUDA.DLL",
                           "libtorch_cuda.2.dylib", "libtorch_cuda.a"}) {
    CHECK(library_stem(name) == "torch_cuda");
  }
}

TEST_CASE("versions compare by number") {
  CHECK(*Version::parse("12.10") > *Version::parse("12.9"));
  CHECK(*Version::parse("535") == *Version::parse("535.0"));
  CHECK(Version::parse("535.104.05")->text() == "535.104.05");
  CHECK_FALSE(Version::parse("12.x"));
  CHECK_FALSE(Version::parse(""));
}
