#include "cli/init/yaml.h"

#include "base/scope.h"
#include "table/table.h"

/* The length of the character at `text` if YAML forbids it or ends a line at it, and otherwise 0.
 */
static int unprintable(const unsigned char *text, unsigned *code) {
    *code = text[0];
    if (text[0] < ' ' || text[0] == 0x7F)
        return 1;
    if (text[0] == 0xC2 && text[1] >= 0x80 && text[1] < 0xA0) {
        *code = text[1];
        return 2;
    }
    if (text[0] < 0xE0 || text[0] > 0xEF || !text[1] || !text[2])
        return 0;
    *code = (text[0] & 0x0FU) << 12 | (text[1] & 0x3FU) << 6 | (text[2] & 0x3FU);
    return *code == 0x2028 || *code == 0x2029 || *code == 0xFEFF || *code >= 0xFFFE ? 3 : 0;
}

const char *yaml_text(const ew_host *host, const char *text) {
    static const char *const plain = "0123456789abcdefghijklmnopqrstuvwxyz"
                                     "ABCDEFGHIJKLMNOPQRSTUVWXYZ_/.-";
    if (*text && !text[strspn(text, plain)] && !strchr("0123456789.-", *text) &&
        !ew_is_one_of(text, "y|n|yes|no|on|off|true|false|null"))
        return text;
    char *quoted = NEW(host, char, 6 * (int64_t)strlen(text) + 3), *out = quoted;
    *out++ = '"';
    while (*text) {
        unsigned code;
        const int length = unprintable((const unsigned char *)text, &code);
        if (length > 0)
            out += sprintf(out, "\\u%04X", code);
        else
            out += sprintf(out, strchr("\"\\", *text) ? "\\%c" : "%c", *text);
        text += length > 0 ? length : 1;
    }
    *out = '"';
    return quoted;
}

const char *yaml_excerpt(const ew_host *host, const char *text) {
    return yaml_text(host, ew_format(host, "%s", ew_excerpt_of(text).text));
}

const char *yaml_comment(const ew_host *host, const char *text) {
    char *line = ew_format(host, "%s", text);
    unsigned code;
    for (char *at = line; *at; at++)
        memset(at, ' ', unprintable((const unsigned char *)at, &code));
    return line;
}
