#include "table/extent.h"

#include <elsewise/sdk/memory.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct ew_binary_file {
    const ew_host *host;
    const char *path;
    FILE *stream;
    int64_t size;
    int big_endian;
};

static int read_at(ew_binary_file *file, int64_t offset, void *bytes, int64_t count) {
    return fseeko(file->stream, offset, SEEK_SET) == 0 && fread(bytes, count, 1, file->stream) == 1;
}

/* An unsigned number; 0 past the end, or if it is too large to be a count. */
static int64_t number_at(ew_binary_file *file, int64_t offset, int width) {
    uint8_t bytes[8];
    uint64_t number = 0;
    if (!read_at(file, offset, bytes, width))
        return 0;
    for (int k = 0; k < width; k++)
        number = number << 8 | bytes[file->big_endian ? k : width - 1 - k];
    return number >> 48 ? 0 : (int64_t)number;
}

static int32_t int32_at(ew_binary_file *file, int64_t offset) {
    return (int32_t)number_at(file, offset, 4);
}

static int64_t round_up(int64_t size, int64_t unit) {
    return (size + unit - 1) / unit * unit;
}

/* SPSS. A program that writes to a stream leaves -1 for the count of rows. */

enum { SPSS_LAYOUT = 64, SPSS_COMPRESSION = 72, SPSS_ROWS = 80, SPSS_HEADER = 176, SPSS_SLOT = 8 };
enum { VARIABLE = 2, LABELS = 3, LABELLED = 4, DOCUMENT = 6, EXTENSION = 7, DICTIONARY_END = 999 };
enum { LONG_ROW_COUNT = 16 };
enum { UNCOMPRESSED, BYTECODES };
enum { PADDING = 0, DATA_END = 252, LITERAL = 253 };

/* Where a record of the dictionary ends, or the file does if it is no such record. */
static int64_t after_record(ew_binary_file *file, int64_t at) {
    const int64_t count = number_at(file, at + 4, 4);
    switch (int32_at(file, at)) {
    case VARIABLE: {
        const int64_t missing_codes = llabs(int32_at(file, at + 12));
        const int64_t label = int32_at(file, at + 8) ? 4 + number_at(file, at + 32, 4) : 0;
        return at + 32 + round_up(label, 4) + SPSS_SLOT * missing_codes;
    }
    case LABELS:
        at += 8;
        for (int64_t k = 0; k < count && at < file->size; k++)
            at += SPSS_SLOT + round_up(1 + number_at(file, at + SPSS_SLOT, 1), SPSS_SLOT);
        return at;
    case LABELLED:
        return at + 8 + 4 * count;
    case DOCUMENT:
        return at + 8 + 80 * count;
    case EXTENSION:
        return at + 16 + (uint16_t)int32_at(file, at + 8) * number_at(file, at + 12, 4);
    default:
        return file->size;
    }
}

/* Eight codes, a slot for each, are followed by the slots that they could not hold. Gives -1 if the
 * file ends among those. */
static int64_t count_coded_slots(ew_binary_file *file, int64_t at, int *has_end) {
    int64_t slots = 0;
    uint8_t codes[SPSS_SLOT];
    while (!*has_end && read_at(file, at, codes, sizeof codes)) {
        at += sizeof codes;
        for (int k = 0; k < SPSS_SLOT && !*has_end; k++) {
            *has_end = codes[k] == DATA_END;
            slots += codes[k] != PADDING && !*has_end;
            at += codes[k] == LITERAL ? SPSS_SLOT : 0;
        }
    }
    return at == file->size || (*has_end && at < file->size) ? slots : -1;
}

ew_status ew_spss_extent(ew_binary_file *file, ew_extent *extent) {
    file->big_endian = number_at(file, SPSS_LAYOUT, 1) == 0;
    const int32_t compression = int32_at(file, SPSS_COMPRESSION);
    if (int32_at(file, SPSS_ROWS) >= 0 || compression > BYTECODES) /* zlib's blocks have an index */
        return EW_OK;
    int64_t at = SPSS_HEADER, width = 0, stated = 0;
    for (int32_t type; at < file->size && (type = int32_at(file, at)) != DICTIONARY_END;
         at = after_record(file, at)) {
        width += type == VARIABLE;
        if (type == EXTENSION && int32_at(file, at + 4) == LONG_ROW_COUNT)
            stated = number_at(file, at + 24, 8);
    }
    at += 8;
    int has_end = 0;
    const int64_t bytes = compression == UNCOMPRESSED
                              ? file->size - at
                              : SPSS_SLOT * count_coded_slots(file, at, &has_end);
    if (width == 0 || bytes < 0 || bytes % (SPSS_SLOT * width) != 0) {
        extent->flaw = "it ends within a row";
        return EW_OK;
    }
    *extent = (ew_extent){bytes / (SPSS_SLOT * width), .is_unstated = 1};
    if (extent->rows < stated)
        extent->flaw = "it has fewer rows than it says";
    else if (!stated && !has_end)
        ew_log(file->host, EW_LOG_WARNING,
               "%s does not say how many rows it has, so a cut between two would pass unseen; "
               "check that it should have %ld",
               basename(file->path), extent->rows);
    return EW_OK;
}

/* SAS. A row that is deleted in place stays on its page, which marks it in a bitmap. */

enum { SAS_WORD_SIGN = 32, SAS_PADDING_SIGN = 35, SAS_LITTLE_ENDIAN = 37, SAS_SIZES = 196 };
enum { HAS_ROWS = 0x300, HAS_DELETED_ROWS = 0x80, IS_INDEX = 0x8000 };

typedef struct {
    int word; /* 4 or 8 bytes */
    int64_t first_page, page_size, row_size, rows, deleted;
} sas_layout;

/* The counts are in the first subheader, as its sixth to eighth words. */
static sas_layout read_sas_layout(ew_binary_file *file) {
    file->big_endian = number_at(file, SAS_LITTLE_ENDIAN, 1) == 0;
    const int64_t sizes = SAS_SIZES + (number_at(file, SAS_PADDING_SIGN, 1) == '3' ? 4 : 0);
    const int word = number_at(file, SAS_WORD_SIGN, 1) == '3' ? 8 : 4;
    const int64_t page = number_at(file, sizes, 4);
    const int64_t at = page + number_at(file, page + 4L * word + 8, word);
    if (number_at(file, at, 4) != 0xF7F7F7F7 && number_at(file, at + 4, 4) != 0xF7F7F7F7)
        return (sas_layout){0};
    return (sas_layout){word,
                        page,
                        .page_size = number_at(file, sizes + 4, 4),
                        .row_size = (uint32_t)number_at(file, at + 5L * word, word),
                        .rows = number_at(file, at + 6L * word, word),
                        .deleted = number_at(file, at + 7L * word, word)};
}

/* Whether the pages account for every row, and for as many deleted ones as the header does. */
static int find_deleted_rows(ew_binary_file *file, const sas_layout *sas, uint8_t *deleted) {
    int64_t row = 0, found = 0;
    for (int64_t page = sas->first_page; page < file->size; page += sas->page_size) {
        const int64_t head = page + 4L * sas->word, type = number_at(file, head, 2);
        const int64_t subheaders = number_at(file, head + 4, 2);
        const int64_t rows = number_at(file, head + 2, 2) - subheaders;
        if (!(type & HAS_ROWS) || type & IS_INDEX)
            continue;
        if (rows < 0 || rows > sas->rows - row)
            return 0;
        const int64_t first_row = page + round_up(head - page + 8 + subheaders * 3 * sas->word, 8);
        const int64_t bitmap =
            first_row + rows * sas->row_size + number_at(file, head - sas->word, sas->word);
        for (int64_t k = 0; k < rows && type & HAS_DELETED_ROWS; k++)
            found += deleted[row + k] = number_at(file, bitmap + k / 8, 1) >> (7 - k % 8) & 1;
        row += rows;
    }
    return row == sas->rows && found == sas->deleted;
}

ew_status ew_sas_extent(ew_binary_file *file, ew_extent *extent) {
    const sas_layout sas = read_sas_layout(file);
    if (sas.deleted == 0 || sas.page_size == 0 || sas.rows > file->size)
        return EW_OK;
    uint8_t *deleted = EW_NEW(file->host, uint8_t, sas.rows);
    if (!deleted)
        return EW_FAILED;
    if (!find_deleted_rows(file, &sas, deleted))
        return EW_REFUSE(file->host,
                         "%s still holds rows that were deleted (%ld of %ld), and they cannot be "
                         "told from the others; copy it in SAS, with `data new; set old; run;`",
                         file->path, sas.deleted, sas.rows);
    ew_log(file->host, EW_LOG_NOTE, "%s: rows that SAS deleted are skipped, and not numbered (%ld)",
           basename(file->path), sas.deleted);
    *extent = (ew_extent){sas.rows, .deleted = deleted};
    return EW_OK;
}

/* SAS transport. It states no count of rows, so ReadStat reads on into the next member. */

ew_status ew_transport_extent(ew_binary_file *file, ew_extent *extent) {
    static const char member[] = "HEADER RECORD*******MEMB";
    char record[80];
    int64_t members = 0;
    while (fread(record, sizeof record, 1, file->stream) == 1)
        members += memcmp(record, member, sizeof member - 1) == 0;
    if (members > 1)
        return EW_REFUSE(file->host,
                         "%s holds %ld data sets (members); save the one to study in a file of its "
                         "own",
                         file->path, members);
    if (file->size % sizeof record != 0)
        extent->flaw = "it ends within a record";
    return EW_OK;
}

ew_status ew_find_extent(const ew_host *host, const char *path, ew_extent_finder *finder,
                         ew_extent *extent) {
    struct stat about;
    *extent = (ew_extent){.rows = -1};
    FILE *stream = stat(path, &about) == 0 ? fopen(path, "rbe") : NULL;
    if (!stream)
        return EW_REFUSE(host, "cannot read %s: %s; check the path", path, strerror(errno));
    const ew_status status =
        finder ? finder(&(ew_binary_file){host, path, stream, .size = about.st_size}, extent)
               : EW_OK;
    fclose(stream);
    return status;
}
