#include "table/signatures.h"

#include <elsewise/host.h>
#include <string.h>

#define AS_FRAME(how) how ", and give the frame to elsewise's fit"
#define RENAMED(what, ending) what "; give it unzipped, with a name that ends in " ending

static const char
    workbook[] = "a workbook or a zip archive; save it as CSV, or " AS_FRAME(
        "read it with pandas.read_excel(path) in Python or readxl::read_excel(path) in R"),
    parquet[] = "a Parquet file; " AS_FRAME(
        "read it with pandas.read_parquet(path) in Python or arrow::read_parquet(path) in R"),
    feather[] = "a Feather file; " AS_FRAME(
        "read it with pandas.read_feather(path) in Python or arrow::read_feather(path) in R"),
    json[] = "a JSON file; " AS_FRAME(
        "read it with pandas.read_json(path) in Python or jsonlite::fromJSON(path) in R"),
    pickle[] = "a pickle; " AS_FRAME("read it with pandas.read_pickle(path) in Python"),
    rds[] = "an RDS file; " AS_FRAME("read it with readRDS(path) in R"),
    workspace[] = "an R workspace; " AS_FRAME("read it with load(path) in R"),
    compressed[] = "compressed, and not by gzip; unpack it first",
    stata[] = RENAMED("a Stata file", ".dta"), spss[] = RENAMED("an SPSS file", ".sav"),
    sas[] = RENAMED("a SAS file", ".sas7bdat"), transport[] = RENAMED("a SAS file", ".xpt");

#define SIGN(offset, bytes, format)                                                                \
    { offset, sizeof(bytes) - 1, bytes, format }

static const struct {
    int64_t offset, length;
    const char *bytes, *format;
} signs[] = {
    SIGN(0, "PK\3\4", workbook),
    SIGN(0, "\xD0\xCF\x11\xE0", workbook),
    SIGN(0, "PAR1\x15", parquet),
    SIGN(0, "ARROW1\0\0", feather),
    SIGN(0, "[{\"", json),
    SIGN(0, "\x80\4\x95", pickle),
    SIGN(0, "\x80\5\x95", pickle),
    SIGN(0, "X\n\0\0\0", rds),
    SIGN(0, "RDX2\nX\n", workspace),
    SIGN(0, "RDX3\nX\n", workspace),
    SIGN(0, "BZh91AY&SY", compressed),
    SIGN(0, "\3757zXZ\0", compressed),
    SIGN(0, "\x28\xB5\x2F\xFD", compressed),
    SIGN(0, "<stata_dta>", stata),
    SIGN(1, "\2\1\0", stata), /* up to Stata 12, after the version */
    SIGN(0, "$FL2", spss),
    SIGN(0, "$FL3", spss),
    SIGN(12, "\xC2\xEA\x81\x60\xB3\x14\x11\xCF", sas),
    SIGN(0, "HEADER RECORD***", transport),
};

const char *ew_other_format(const char *start, int64_t length) {
    for (int64_t k = 0; k < EW_COUNT(signs); k++)
        if (signs[k].offset + signs[k].length <= length &&
            memcmp(start + signs[k].offset, signs[k].bytes, signs[k].length) == 0)
            return signs[k].format;
    return NULL;
}
