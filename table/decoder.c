/* Only Unicode is taken on the word of ICU's detector. Among the older code pages it goes by a
 * language's prose, which a table lacks, and takes Danish towns for Czech. */
#include "table/decoder.h"

#include <elsewise/sdk/memory.h>
#include <string.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/ustring.h>

enum { SURE = 50, WIDEST_CHARACTER = 4, UNITS_A_BYTE = 2, BYTES_A_UNIT = 3 };

static const char usual_code_page[] = "windows-1252";

struct ew_decoder {
    const ew_host *host;
    const char *path, *asked;
    UCharsetDetector *detector;
    UConverter *from;
    const char *encoding; /* of `from` */
    int settled;          /* the text so far has shown its encoding */
    int noted;
    char *text;
    UChar *units;
    int64_t text_room, unit_room;
};

static void convert_from(ew_decoder *decoder, const char *encoding, UErrorCode *error) {
    if (encoding == decoder->encoding)
        return;
    ucnv_close(decoder->from);
    decoder->from = ucnv_open(decoder->encoding = encoding, error);
    ucnv_setToUCallBack(decoder->from, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, error);
}

static ew_status check(const ew_decoder *decoder, UErrorCode error) {
    return U_FAILURE(error) ? EW_FAIL(decoder->host, "%s: ICU cannot read its text (%s)",
                                      decoder->path, u_errorName(error))
                            : EW_OK;
}

ew_status ew_decoder_open(const ew_host *host, const char *path, const char *encoding,
                          ew_decoder **decoder) {
    ew_decoder *made = *decoder = EW_NEW(host, ew_decoder, 1);
    if (!made)
        return EW_FAILED;
    UErrorCode error = U_ZERO_ERROR;
    *made = (ew_decoder){host, path, encoding, .detector = ucsdet_open(&error)};
    EW_TRY(check(made, error));
    convert_from(made, encoding, &error);
    if (U_FAILURE(error))
        return EW_REFUSE(host,
                         "%s: there is no encoding '%s'; name one such as utf-8, windows-1250 or "
                         "shift_jis",
                         path, encoding);
    return EW_OK;
}

void ew_decoder_close(ew_decoder *decoder) {
    if (!decoder)
        return;
    ucsdet_close(decoder->detector);
    ucnv_close(decoder->from);
    decoder->host->release(decoder->host, decoder->units);
    decoder->host->release(decoder->host, decoder->text);
    decoder->host->release(decoder->host, decoder);
}

/* Such bytes show no encoding, and need none. */
static int is_ascii(const char *bytes, int64_t count) {
    uint8_t others = 0;
    for (int64_t i = 0; i < count; i++)
        others |= (signed char)bytes[i] <= 0;
    return !others;
}

static const char *detect(ew_decoder *decoder, const char *bytes, int64_t count) {
    UErrorCode error = U_ZERO_ERROR;
    ucsdet_setText(decoder->detector, bytes, (int32_t)count, &error);
    int32_t found = 0;
    const UCharsetMatch **matches = ucsdet_detectAll(decoder->detector, &found, &error);
    for (int32_t k = 0; k < found && ucsdet_getConfidence(matches[k], &error) >= SURE; k++)
        if (strncmp(ucsdet_getName(matches[k], &error), "UTF-", 4) == 0)
            return ucsdet_getName(matches[k], &error);
    if (!decoder->noted++)
        ew_log(decoder->host, EW_LOG_NOTE,
               "%s: the text is not Unicode, and is read as %s; if its letters look wrong, set "
               "`encoding`",
               basename(decoder->path), usual_code_page);
    return usual_code_page;
}

static ew_status convert(ew_decoder *decoder, const char *bytes, int64_t count, int last,
                         ew_decoded *decoded) {
    const int64_t room = UNITS_A_BYTE * (count + WIDEST_CHARACTER);
    EW_TRY(ew_reserve(decoder->host, &decoder->units, &decoder->unit_room, room, sizeof(UChar)));
    EW_TRY(
        ew_reserve(decoder->host, &decoder->text, &decoder->text_room, BYTES_A_UNIT * room + 1, 1));
    UErrorCode flaw = U_ZERO_ERROR, error = U_ZERO_ERROR;
    UChar *end = decoder->units;
    int32_t length = 0;
    ucnv_toUnicode(decoder->from, &end, end + room, &bytes, bytes + count, NULL, (UBool)last,
                   &flaw);
    u_strToUTF8WithSub(decoder->text, (int32_t)(BYTES_A_UNIT * room + 1), &length, decoder->units,
                       (int32_t)(end - decoder->units), 0xFFFD, NULL, &error);
    *decoded = (ew_decoded){decoder->text, length, U_FAILURE(flaw) ? decoder->encoding : NULL};
    return check(decoder, error);
}

ew_status ew_decode(ew_decoder *decoder, const char *bytes, int64_t count, int last,
                    ew_decoded *decoded) {
    const int is_open = !decoder->settled && !decoder->asked;
    if (is_open && is_ascii(bytes, count)) {
        EW_TRY(ew_reserve(decoder->host, &decoder->text, &decoder->text_room, count + 1, 1));
        *(char *)mempcpy(decoder->text, bytes, count) = 0;
        *decoded = (ew_decoded){decoder->text, .length = count};
        return EW_OK;
    }
    UErrorCode error = U_ZERO_ERROR;
    if (is_open)
        convert_from(decoder, detect(decoder, bytes, count), &error);
    EW_TRY(check(decoder, error));
    decoder->settled = !last;
    return convert(decoder, bytes, count, last, decoded);
}
