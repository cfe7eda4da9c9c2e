#include "table/source.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "table/decoder.h"
#include "table/gzip.h"
#include "table/signatures.h"

enum { BLOCK = 1 << 16, WIDEST_CHARACTER = 4 };

static const char byte_order_mark[] = "\uFEFF";

struct ew_source {
    const ew_host *host;
    const char *path;
    gzFile file;
    ew_decoder *decoder;
    int64_t line;
    double size; /* of the file; 0 for a pipe */
    int started, ended, after_return;
    char raw[BLOCK + WIDEST_CHARACTER];
};

int64_t ew_count_byte(const char *text, int64_t length, char byte) {
    int64_t count = 0;
    for (const char *at = text; (at = memchr(at, byte, text + length - at)); at++)
        count++;
    return count;
}

ew_status ew_source_open(const ew_host *host, const char *path, const char *encoding,
                         ew_source **source) {
    *source = EW_NEW(host, ew_source, 1);
    if (!*source)
        return EW_FAILED;
    (*source)->host = host;
    (*source)->path = path;
    (*source)->line = 1;
    struct stat file;
    (*source)->size = stat(path, &file) == 0 ? (double)file.st_size : 0;
    EW_TRY(ew_decoder_open(host, path, encoding, &(*source)->decoder));
    return ew_gzip_open(host, path, &(*source)->file);
}

void ew_source_close(ew_source *source) {
    if (!source)
        return;
    ew_decoder_close(source->decoder);
    if (source->file)
        gzclose(source->file);
    source->host->release(source->host, source);
}

/* A block, and enough more to finish a character that its end would cut. */
static ew_status read_raw(ew_source *source, int64_t *count) {
    int64_t more = 0;
    EW_TRY(ew_gzip_read(source->host, source->path, source->file, source->raw, BLOCK, count));
    source->ended = *count < BLOCK;
    if (!source->ended && source->raw[BLOCK - 1] & 0x80)
        EW_TRY(ew_gzip_read(source->host, source->path, source->file, source->raw + BLOCK,
                            WIDEST_CHARACTER, &more));
    *count += more;
    return EW_OK;
}

static ew_status read_block(ew_source *source, ew_decoded *block) {
    int64_t count;
    EW_TRY(read_raw(source, &count));
    const char *format = source->started ? NULL : ew_other_format(source->raw, count);
    if (format)
        return EW_REFUSE(source->host, "%s is %s", source->path, format);
    EW_TRY(ew_decode(source->decoder, source->raw, count, source->ended, block));
    const int mark = sizeof byte_order_mark - 1;
    if (!source->started && strncmp(block->text, byte_order_mark, mark) == 0)
        block->text += mark, block->length -= mark;
    source->started = 1;
    return EW_OK;
}

static int64_t unify_line_ends(ew_source *source, char *text, int64_t length) {
    if (!source->after_return && !memchr(text, '\r', length))
        return length;
    int64_t kept = 0;
    int after_return = source->after_return;
    for (int64_t i = 0; i < length; i++) {
        const char byte = text[i];
        if (byte != '\n' || !after_return)
            text[kept++] = byte == '\r' ? '\n' : byte;
        after_return = byte == '\r';
    }
    source->after_return = after_return;
    return kept;
}

ew_status ew_source_next(ew_source *source, const char **text, int64_t *length) {
    ew_decoded block;
    do {
        EW_TRY(read_block(source, &block));
        *length = unify_line_ends(source, block.text, block.length);
    } while (*length == 0 && !source->ended && !block.broken);

    const char *zero = memchr(block.text, 0, *length);
    source->line += ew_count_byte(block.text, zero ? zero - block.text : *length, '\n');
    if (zero)
        return EW_REFUSE(source->host,
                         "%s:%ld: this line holds a zero byte, so the file is damaged or is not "
                         "text; save it again as CSV",
                         source->path, source->line);
    if (block.broken)
        return EW_REFUSE(source->host,
                         "%s:%ld: this is not %s text; set `encoding`, or save the file as CSV in "
                         "UTF-8",
                         source->path, source->line, block.broken);
    *text = block.text;
    return source->host->progress(
        source->host, source->size > 0 ? (double)gzoffset(source->file) / source->size : NAN);
}
