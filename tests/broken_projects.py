"""Small builds with known faults, for the tests of ids, --ignore and baselines."""

CALLS_GONE = "int gone(); int main(){return gone();}"


def lacking_library(shop, *programs, library="libgone.so.1"):
    """Each program needs a library that is nowhere."""
    needed = shop.library(f"made/{library}", "int gone(){return 0;}")
    for program in programs:
        shop.program(program, CALLS_GONE, needed)
    needed.unlink()


def lacking_symbol(shop, *programs, symbol="lost"):
    shop.library("libold.so", f"int {symbol}(){{return 0;}}")
    source = f"int {symbol}(); int main(){{return {symbol}();}}"
    for program in programs:
        shop.program(program, source, "-L.", "-lold", "-Wl,-z,now,-rpath,$ORIGIN")
    shop.library("libold.so")


def through_a_broken_library(shop, *programs):
    """The programs are sound, and load a library that lacks another."""
    needed = shop.library("made/libdeep.so")
    shop.library("libmiddle.so", "", needed)
    for program in programs:
        shop.program(program, "int main(){}", "-L.", "-lmiddle", "-Wl,-rpath,$ORIGIN")
    needed.unlink()


def for_ampere_only(shop, *libraries):
    for library in libraries:
        shop.library(library, fatbins=[shop.fatbin("k", "sm_80")])
    # A scan of the folder would judge what the fatbin was made from too.
    for part in shop.folder.glob("k-sm_80-*"):
        part.unlink()


def every_fault(shop):
    """Returns the files to scan. tests/format-1/reports/scan.json is the report on them."""
    lacking_library(shop, "app1", "app2")
    lacking_symbol(shop, "app3", "app4")
    through_a_broken_library(shop, "app5", "app6")
    for_ampere_only(shop, "libk.so")
    return ["app1", "app2", "app3", "app4", "app5", "app6", "libk.so"]
