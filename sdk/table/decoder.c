/* ICU is asked only for Unicode's encodings, which it tells for sure. Among the older code pages it
 * goes by a language's prose, which a table lacks, and takes Danish towns for Czech. */
#include "table/decoder.h"

#include <string.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include "basics/text.h"

enum { SURE = 50, PIVOT = 1024, MOST_GROWTH = 6, WIDEST_CHARACTER = 4 };

static const char usual_code_page[] = "windows-1252";

struct ew_decoder {
    const ew_host *host;
    const char *path, *asked;
    UCharsetDetector *detector;
    UConverter *from, *to;
    const char *encoding; /* of `from` */
    int settled;          /* the text so far has shown its encoding */
    int noted;
    char *text;
    int64_t room;
    UChar pivot[PIVOT], *pivot_start, *pivot_end;
};

static UCharsetDetector *unicode_detector(UErrorCode *error) {
    UCharsetDetector *detector = ucsdet_open(error);
    UEnumeration *names = ucsdet_getAllDetectableCharsets(detector, error);
    for (const char *name; (name = uenum_next(names, NULL, error));)
        ucsdet_setDetectableCharset(detector, name, strncmp(name, "UTF-", 4) == 0, error);
    uenum_close(names);
    return detector;
}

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
    *made = (ew_decoder){host, path, encoding, unicode_detector(&error),
                         .to = ucnv_open("UTF-8", &error)};
    made->pivot_start = made->pivot_end = made->pivot;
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
    ucnv_close(decoder->to);
    decoder->host->release(decoder->host, decoder->text);
    decoder->host->release(decoder->host, decoder);
}

/* Such bytes show no encoding, and need none. */
static int is_ascii(const char *bytes, int64_t count) {
    int64_t others = 0;
    for (int64_t i = 0; i < count; i++)
        others |= (signed char)bytes[i] <= 0;
    return !others;
}

static const char *detect(ew_decoder *decoder, const char *bytes, int64_t count) {
    UErrorCode error = U_ZERO_ERROR;
    ucsdet_setText(decoder->detector, bytes, (int32_t)count, &error);
    const UCharsetMatch *match = ucsdet_detect(decoder->detector, &error);
    if (match && ucsdet_getConfidence(match, &error) >= SURE)
        return ucsdet_getName(match, &error);
    if (!decoder->noted++)
        ew_log(decoder->host, EW_LOG_NOTE,
               "%s: the text is not Unicode, and is read as %s; if its letters look wrong, set "
               "`encoding`",
               basename(decoder->path), usual_code_page);
    return usual_code_page;
}

ew_status ew_decode(ew_decoder *decoder, const char *bytes, int64_t count, int last,
                    ew_decoded *decoded) {
    const int64_t room = MOST_GROWTH * (count + WIDEST_CHARACTER);
    EW_TRY(ew_reserve(decoder->host, &decoder->text, &decoder->room, room, 1));
    UErrorCode error = U_ZERO_ERROR;
    char *end = decoder->text;
    if (!decoder->settled && !decoder->asked && is_ascii(bytes, count)) {
        end = mempcpy(end, bytes, count);
    } else {
        if (!decoder->settled && !decoder->asked)
            convert_from(decoder, detect(decoder, bytes, count), &error);
        EW_TRY(check(decoder, error));
        ucnv_convertEx(decoder->to, decoder->from, &end, end + room - 1, &bytes, bytes + count,
                       decoder->pivot, &decoder->pivot_start, &decoder->pivot_end,
                       decoder->pivot + PIVOT, !decoder->settled, (UBool)last, &error);
        decoder->settled = !last;
    }
    *end = 0;
    *decoded = (ew_decoded){decoder->text, end - decoder->text,
                            U_FAILURE(error) ? decoder->encoding : NULL};
    return EW_OK;
}
