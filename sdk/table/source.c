#include "table/source.h"

#include <errno.h>
#include <iconv.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "basics/gzip.h"
#include "table/signatures.h"

enum { BLOCK = 1 << 16, WIDEST_CHARACTER = 4 };

struct ew_source {
    const ew_host *host;
    const char *path;
    gzFile file;
    const char *encoding; /* NULL while the file has been all ASCII */
    iconv_t decoder;
    int64_t line, held; /* `held` bytes of `raw` are the start of a character */
    double size;        /* of the file; 0 for a pipe */
    int started, after_return;
    char raw[BLOCK + WIDEST_CHARACTER], text[(BLOCK + WIDEST_CHARACTER) * WIDEST_CHARACTER];
};

int64_t ew_count_byte(const char *text, int64_t length, char byte) {
    int64_t count = 0;
    for (const char *at = text; (at = memchr(at, byte, text + length - at)); at++)
        count++;
    return count;
}

ew_status ew_source_open(const ew_host *host, const char *path, ew_source **source) {
    *source = EW_NEW(host, ew_source, 1);
    if (!*source)
        return EW_FAILED;
    (*source)->host = host;
    (*source)->path = path;
    (*source)->line = 1;
    struct stat file;
    (*source)->size = stat(path, &file) == 0 ? (double)file.st_size : 0;
    return ew_gzip_open(host, path, &(*source)->file);
}

void ew_source_close(ew_source *source) {
    if (!source)
        return;
    if (source->encoding)
        iconv_close(source->decoder);
    if (source->file)
        gzclose(source->file);
    source->host->release(source->host, source);
}

static ew_status set_encoding(ew_source *source, const char *encoding) {
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder == -1)
        return EW_FAIL(source->host, "%s: this system cannot read %s; save the file as UTF-8",
                       source->path, encoding);
    if (source->encoding)
        iconv_close(source->decoder);
    source->decoder = decoder;
    source->encoding = encoding;
    return EW_OK;
}

/* Acts on the file's first bytes, and removes a byte order mark. */
static ew_status start(ew_source *source) {
    char *raw = source->raw;
    source->started = 1;
    if (source->held < 2)
        return EW_OK;
    const char *format = ew_other_format(raw, source->held);
    if (format)
        return EW_REFUSE(source->host, "%s is %s", source->path, format);
    const int little = !memcmp(raw, "\xFF\xFE", 2), big = !memcmp(raw, "\xFE\xFF", 2);
    const int mark = little || big ? 2 : !memcmp(raw, "\xEF\xBB\xBF", 3) ? 3 : 0;
    if (little || (raw[0] && !raw[1]))
        EW_TRY(set_encoding(source, "UTF-16LE"));
    else if (big || (!raw[0] && raw[1]))
        EW_TRY(set_encoding(source, "UTF-16BE"));
    source->held -= mark;
    memmove(raw, raw + mark, source->held);
    return EW_OK;
}

static int is_ascii(const char *bytes, int64_t count) {
    uint64_t bits = 0;
    int64_t i = 0;
    for (uint64_t eight; i + 8 <= count; i += 8) {
        memcpy(&eight, bytes + i, 8);
        bits |= eight;
    }
    for (; i < count; i++)
        bits |= (unsigned char)bytes[i];
    return !(bits & 0x8080808080808080U);
}

/* Converts `raw` to `text`. Gives the bytes left over, or -1 if they are not in the encoding. */
static int64_t convert(ew_source *source, int last, int64_t *length) {
    char *in = source->raw, *out = source->text;
    size_t left = source->held, room = sizeof source->text;
    const size_t result = iconv(source->decoder, &in, &left, &out, &room);
    *length = out - source->text;
    return result == (size_t)-1 && (errno != EINVAL || last) ? -1 : (int64_t)left;
}

static ew_status decode(ew_source *source, int last, int64_t *length) {
    const int undecided = !source->encoding;
    if (undecided && is_ascii(source->raw, source->held)) {
        memcpy(source->text, source->raw, source->held);
        *length = source->held;
        source->held = 0;
        return EW_OK;
    }
    if (undecided)
        EW_TRY(set_encoding(source, "UTF-8"));
    int64_t left = convert(source, last, length);
    if (undecided && left < 0) {
        EW_TRY(set_encoding(source, "WINDOWS-1252"));
        left = convert(source, last, length);
    } else if (undecided && is_ascii(source->text, *length)) {
        /* Only the cut character at the block's end is not ASCII, so nothing is known yet. */
        iconv_close(source->decoder);
        source->encoding = NULL;
    }
    if (left < 0)
        return EW_REFUSE(source->host, "%s:%ld: this is not %s text; save the file as CSV in UTF-8",
                         source->path, source->line + ew_count_byte(source->text, *length, '\n'),
                         source->encoding);
    memmove(source->raw, source->raw + source->held - left, left);
    source->held = left;
    return EW_OK;
}

static int64_t unify_line_ends(ew_source *source, int64_t length) {
    char *text = source->text;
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
    int64_t got;
    do {
        EW_TRY(ew_gzip_read(source->host, source->path, source->file, source->raw + source->held,
                            BLOCK, &got));
        source->held += got;
        if (!source->started)
            EW_TRY(start(source));
        EW_TRY(decode(source, got < BLOCK, length));
        *length = unify_line_ends(source, *length);
    } while (*length == 0 && got == BLOCK);

    const char *zero = memchr(source->text, 0, *length);
    source->line += ew_count_byte(source->text, zero ? zero - source->text : *length, '\n');
    if (zero)
        return EW_REFUSE(source->host,
                         "%s:%ld: this line holds a zero byte, so the file is damaged or is not "
                         "text; save it again as CSV",
                         source->path, source->line);
    *text = source->text;
    return source->host->progress(
        source->host, source->size > 0 ? (double)gzoffset(source->file) / source->size : NAN);
}
