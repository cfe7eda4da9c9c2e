/* Bytes to UTF-8, through ICU, for every format. */
#ifndef TABLE_DECODER_H
#define TABLE_DECODER_H

#include <elsewise/host.h>

typedef struct ew_decoder ew_decoder;

typedef struct {
    char *text; /* ends in a zero, and lasts until the next call */
    int64_t length;
    const char *broken; /* the encoding's name, if the bytes that follow `text` are not in it */
} ew_decoded;

/* `encoding` is the user's, or NULL. Close the decoder whenever this sets it, even on failure. */
ew_status ew_decoder_open(const ew_host *host, const char *path, const char *encoding,
                          ew_decoder **decoder);
void ew_decoder_close(ew_decoder *decoder);

/* Takes the next bytes of a text. After its `last`, another may start, in another encoding. The
 * first piece that is more than ASCII shows the encoding, so it must hold a whole character. */
ew_status ew_decode(ew_decoder *decoder, const char *bytes, int64_t count, int last,
                    ew_decoded *decoded);

#endif
