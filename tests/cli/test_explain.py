"""explain without --scan: what it knows, and how it reads a text."""

import ctypes
import gzip
import json
import re
import textwrap

import pytest
from output_schema import validated
from support import CUDALINK, TOOLS, TOP, cudalink, report

NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled"
SYMBOL = "_ZN3c105ErrorC2ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


def known_errors():
    for line in (TOP / "tests/cli/known_errors.txt").read_text().splitlines():
        if heading := re.fullmatch(r"\[([a-z-]+)\]", line):
            rule = heading[1]
        elif line and not line.startswith("#"):
            yield rule, line


def explain(text, *more):
    return report("explain", *more, input=text)


def rules(result):
    return [cause["rule"] for cause in result.json["causes"]]


def names(result):
    return {match["name"] for match in result.json["matches"]}


def subjects(result):
    return [subject["name"] for match in result.json["matches"] for subject in match["subjects"]]


def table(name):
    return json.loads((TOP / f"rules/{name}.json").read_text())["rows"]


def wrapped(line, width, prefix=""):
    return "\n".join(prefix + part for part in textwrap.wrap(line, width, break_long_words=False))


def cut(line, width, prefix=""):
    return "\n".join(prefix + line[at : at + width] for at in range(0, len(line), width))


PASTINGS = {
    "upper case": str.upper,
    "CRLF": lambda line: wrapped(line, 30).replace("\n", "\r\n"),
    "curly quotes": lambda line: (
        re.sub(r"['`](.*?)'", r"‘\1’", line).replace("'", "’").replace(" ", "\xa0", 1)
    ),
    "colours": lambda line: re.sub(r"(\w+)", "\x1b[1;31m\\1\x1b(B\x1b[m", line),
    "colours without their escape": lambda line: re.sub(r"(\w+)", r"[1;31m\1[0m", line),
    "colours in JSON": lambda line: json.dumps(
        "Traceback\n" + line.replace(" ", "\x1b[0m "), ensure_ascii=False
    ),
    "UTF-16": lambda line: line.encode("utf-16").decode(errors="surrogateescape"),
    "ranks": lambda line: wrapped(line, 25, "[rank12]: "),
    "a job's log": lambda line: wrapped(
        line, 34, "2025-03-01T10:00:00.1234567Z (Worker pid=7) ERROR a.py:12] "
    ),
    "compose": lambda line: wrapped(line, 20, "trainer-1  | "),
    "markdown": lambda line: f"**_{line}_**",
    "a quoted mail": lambda line: wrapped(line, 28, "> "),
    "a frame": lambda line: "\n".join(f"│ {part:<70} │" for part in wrapped(line, 40).splitlines()),
    **{f"cut at {width}": lambda line, width=width: cut(line, width) for width in (33, 47, 60)},
    "cut, with times": lambda line: cut(line, 41, "[12:00:01] "),
}


@pytest.mark.parametrize("rule, line", list(known_errors()))
def test_the_likeliest_cause(rule, line):
    result = report("explain", line)
    assert (result.code, rules(result)[:1]) == (0, [rule])
    assert all(cause["confirmed"] is None and cause["fixes"] for cause in result.json["causes"])


@pytest.mark.parametrize("pasting", PASTINGS)
def test_a_log_of_every_error_reads_the_same_however_it_is_pasted(pasting):
    # Several errors of the list share a row, so each third of them is a log of its own.
    for part in range(3):
        lines = [line for _, line in known_errors()][part::3]
        plain = names(explain("\nthen\n".join(lines)))
        assert names(explain("\nthen\n".join(map(PASTINGS[pasting], lines)))) == plain


@pytest.mark.parametrize(
    "text, causes, said",
    [
        ("Cannot initialize CUDA without ATen_cuda library", ["backend-not-linked", "cpu-only-build"], []),
        (NO_CUDA, ["cpu-only-build"], []),
        (
            "module 'torch.cuda' has no attribute 'amp'",
            ["framework-version-defect"],
            ["1.5", "1.6", "GPU is not"],
        ),
        (
            "module 'torch.cuda' has no attribute '_UntypedStorage'",
            ["framework-version-defect"],
            ["1.12.0 and 1.12.1 only", "CUDA version is not"],
        ),
        ("'float' object has no attribute 'device'", ["not-an-install-problem"], ["DataParallel", "forward"]),
    ],
)
def test_the_errors_that_forums_get_wrong(text, causes, said):
    assert rules(report("explain", text)) == causes
    shown = cudalink("explain", *text.split()).out
    assert all(words in shown for words in [text.removeprefix("AssertionError: "), *said])
    assert ("as-needed" in shown) == ("backend-not-linked" in causes)


def test_every_name_and_text_of_the_toolkit_is_known():
    cuda = TOOLS / "targets/x86_64-linux"
    headers = (cuda / "include/cuda.h").read_text() + (cuda / "include/driver_types.h").read_text()
    codes = {
        name: int(code) for name, code in re.findall(r"(CUDA_ERROR_\w+|cudaError[A-Z]\w+) += +(\d+)", headers)
    }
    assert len(codes) > 200
    assert (
        codes.items() <= {name: row["code"] for row in table("error_codes") for name in row["names"]}.items()
    )
    for kind in ["CUDA_ERROR", "cudaError"]:
        listed = [name for name in codes if name.startswith(kind)]
        matches = explain("\n".join(listed)).json["matches"]
        assert [match["text"] for match in matches] == listed
    runtime = ctypes.CDLL(str(cuda / "lib/libcudart.so.12"))
    runtime.cudaGetErrorString.restype = ctypes.c_char_p
    rows = [row for row in table("error_codes") if "text" in row]
    log = "\n".join(f"CUDA error: {runtime.cudaGetErrorString(row['code']).decode()}" for row in rows)
    assert names(explain(log)) == {", ".join(row["names"]) for row in rows}


@pytest.mark.parametrize("harmless", [False, True])
def test_no_text_of_the_table_is_hidden_by_an_earlier_row(harmless):
    rows = [row for row in table("messages") if row.get("harmless", False) == harmless]
    for index in range(max(len(row["texts"]) for row in rows)):
        texts = {row["name"]: row["texts"][index] for row in rows if index < len(row["texts"])}
        log = ("\n" + "then " * 100 + "\n").join(text.replace("*", "x") for text in texts.values())
        assert set(texts) <= names(explain(log))


@pytest.mark.parametrize(
    "pasting", ["CRLF", "colours", "ranks", "cut at 33", "cut at 47", "cut at 60", "cut, with times"]
)
def test_a_symbol_is_demangled(pasting):
    text = PASTINGS[pasting](f"ImportError: /opt/env/ext.so: undefined symbol: {SYMBOL}") + "\nis this a bug?"
    assert subjects(explain(text)) == [SYMBOL]
    assert (
        "c10::Error::Error(c10::SourceLocation, std::__cxx11::basic_string"
        in cudalink("explain", input=text).out
    )


@pytest.mark.parametrize(
    "text, subject",
    [
        ("OSError: /opt/x/libfoo-1.2.so.3: cannot open shared object file", "libfoo-1.2.so.3"),
        ("OSError: /opt/lib/_ext.abi3.so: cannot open shared object file", "_ext.abi3.so"),
        (
            "a long line that says it has loaded libcuda.so.1\nlibfoo.so: cannot open shared object file",
            "libfoo.so",
        ),
        ('[WinError 126] ? Error loading "C:\\Program Files\\lib\\fbgemm.dll" or', "fbgemm.dll"),
        ("Library not loaded: @rpath/libomp.dylib\n  Referenced from", "libomp.dylib"),
        ('{"log": "undefined symbol: __work\\nnext"}', "__work"),
        ("version `GLIBCXX_3.4.30' not found", "GLIBCXX_3.4.30"),
    ],
)
def test_the_name_in_an_error(text, subject):
    assert subjects(explain(text)) == [subject]


@pytest.mark.parametrize(
    "text",
    [
        "Segmentation fault",
        "OSError: [Errno 22] Invalid argument\nout of memory, unknown error, file not found",
        "Torch compiled with CUDA enabled",
        "[WinError 1260] blocked; CUDA error 3500; cudaErrorNoDevices",
        "no CUDA error\n[12:34:56] step 35",
        "'float' object has no attribute 'device_id'",
    ],
)
def test_it_says_when_it_knows_nothing(text):
    result = explain(text)
    assert (result.code, validated(result, "explain")["causes"]) == (1, [])
    assert "knows no error" in cudalink("explain", text).out


@pytest.mark.parametrize(
    "word, rule",
    [
        ("803", "driver-mismatch"),
        ("Error 35", "driver-too-old"),
        ("126", "library-not-found"),
        (SYMBOL, "cxx-abi-mismatch"),
        ("\ufeffCPU_only_build\r\n", "cpu-only-build"),
        ("error[ptx-too-new]:", "ptx-too-new"),
    ],
)
def test_a_bare_code_symbol_or_rule(word, rule):
    assert rules(report("explain", word))[0] == rules(explain(word))[0] == rule


def test_a_longer_word_is_not_the_known_error():
    (match,) = explain("module 'torch.cuda' has no attribute 'amplitude'").json["matches"]
    assert match["inferred"]


def test_a_log_gives_each_error_once_and_ranks_the_causes():
    lines = ["ok", "No CUDA GPUs are available", "ok", *["Found no NVIDIA driver on your system"] * 3]
    result = explain("\n".join(lines))
    assert [match["line"] for match in validated(result, "explain")["matches"]] == [2, 4]
    assert rules(result)[:2] == ["driver-missing", "no-visible-gpu"] and len(set(rules(result))) == len(
        rules(result)
    )


@pytest.mark.parametrize("filler", ["step 1 ok\n", "x" * 9 + " "])
def test_an_error_is_found_wherever_a_long_log_is_cut_into_blocks(filler):
    error = "\x1b[31mlibcuda.so.1\x1b[0m: cannot open shared object file "
    for edge in [64 << 10, 144 << 10, 568 << 10, 576 << 10]:
        for before in range(edge // 10 - 12, edge // 10 + 1, 3):
            (match,) = explain(filler * before + error + filler * 9000).json["matches"]
            assert (match["name"], match["line"]) == (
                "driver-library-absent",
                1 + before * filler.count("\n"),
            )


@pytest.mark.parametrize("prefix", ["> > > ", "]" * 50, "1 " * 25], ids=["quotes", "brackets", "numbers"])
def test_many_ways_to_read_a_prefix_do_not_multiply(prefix):
    error = "CUDA driver version is insufficient"
    for text, known in [(error, True), (error + "x", False)]:
        assert bool(rules(explain(cut(text, 3, prefix)))) == known


def test_a_named_log_is_read_and_what_is_no_log_is_refused(shop):
    assert rules(report("explain", shop.write("train.log", NO_CUDA))) == ["cpu-only-build"]
    for path, cause in [
        (shop.write("log.gz", gzip.compress(NO_CUDA.encode())), "zcat"),
        (shop.write("empty.log", "\r\n"), "empty"),
        (CUDALINK, "binary"),
    ]:
        result = cudalink("explain", path)
        assert result.code == 2 and path.name in result.err and cause in result.err
    assert cudalink("explain", input="").code == cudalink("explain", NO_CUDA, "--gpu", "a100").code == 2


def test_a_logs_text_cannot_act_on_the_terminal():
    shown = cudalink("explain", input="[WinError 126] \x1b]0;title\x07 \u202e a.dll").out
    assert "title" in shown and not re.search("[\x1b\x07\u202e]", shown)


def test_a_users_row_comes_first(shop):
    row = {
        "name": "ours",
        "texts": ["libours*: cannot open"],
        "causes": ["damaged-file"],
        "fixes": ["ask: `a b`"],
    }
    text = "libours.so: cannot open shared object file"
    shop.write("rules/messages.json", json.dumps({"rows": [row]}))
    cause = explain(text, "--rules", shop / "rules").json["causes"][0]
    assert (cause["rule"], cause["fixes"]) == ("damaged-file", [{"description": "ask", "command": "a b"}])
    for wrong, advice in [
        ({"causes": ["damaged-fil"]}, "did you mean damaged-file"),
        ({"texts": ["a *"]}, "5 ASCII"),
    ]:
        shop.write("rules/messages.json", json.dumps({"rows": [row | wrong]}))
        result = explain(text, "--rules", shop / "rules")
        assert result.code == 2 and advice in result.err


def test_every_rule_that_a_check_names_is_explained():
    listed = [rule["rule"] for rule in validated(report("explain", "--list"), "rules")["rules"]]
    source = "".join(path.read_text() for path in (TOP / "src/diagnose").rglob("*.?pp"))
    emitted = set(name.replace("_", "-") for name in re.findall(r"RuleId::(\w+)", source))
    assert emitted == set(listed) - {"not-an-install-problem"}
    for row in table("causes"):
        result = cudalink("explain", row["rule"])
        assert result.code == 0 and row["details"] in " ".join(result.out.split())
    mistyped = cudalink("explain", "backend-not-link")
    assert mistyped.code == 1 and "did you mean backend-not-linked?" in mistyped.out


def test_the_page_of_rules_is_current():
    page = cudalink("explain", "--list", "--format", "markdown").out
    assert page == (TOP / "docs/rules.md").read_text(), "the page's first line says how to make it"
