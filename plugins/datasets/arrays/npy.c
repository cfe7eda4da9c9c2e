#include "npy.h"

#include <string.h>

enum { MAGIC_SIZE = 6, LONGEST_HEADER = 4096 };

static uint64_t read_unsigned(const unsigned char *bytes, int size, int big_endian) {
    uint64_t bits = 0;
    for (int k = 0; k < size; k++)
        bits = bits << 8 | bytes[big_endian ? k : size - 1 - k];
    return bits;
}

double ew_array_value(const ew_array *array, int64_t offset) {
    const int size = array->item_size;
    const uint64_t bits = read_unsigned(array->values + offset * size, size, array->big_endian);
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    if (array->type == 'f')
        return size == 8 ? wide.value : narrow.value;
    const uint64_t sign = array->type == 'i' && size > 0 ? (uint64_t)1 << (8 * size - 1) : 0;
    return bits & sign ? -(double)((~bits & (sign - 1)) + 1) : (double)bits;
}

/* The header is a Python dict: {'descr': '<f8', 'fortran_order': False, 'shape': (672, 100), }.
 * Gives where a key's value starts, or an empty text. */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static int read_type(const char *text, ew_array *array) {
    if (strnlen(text, 4) < 4 || !strchr("<>|", text[0]) || !strchr("'\"", text[3]))
        return 0;
    array->big_endian = text[0] == '>';
    array->type = text[1];
    array->item_size = text[2] - '0';
    return strchr("fiub", text[1]) && strchr(text[1] == 'f' ? "48" : "1248", text[2]);
}

static int read_shape(const char *text, ew_array *array) {
    if (*text++ != '(')
        return 0;
    for (;; text += strspn(text, "L, ")) {
        if (*text == ')')
            return 1;
        const size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 15 || array->axes == EW_MOST_AXES)
            return 0;
        int64_t *length = &array->shape[array->axes++];
        for (size_t k = 0; k < digits; k++)
            *length = *length * 10 + (*text++ - '0');
    }
}

static int set_strides(ew_array *array, int fortran_order) {
    array->count = 1;
    for (int k = 0; k < array->axes; k++) {
        const int axis = fortran_order ? k : array->axes - 1 - k;
        array->strides[axis] = array->count;
        if (__builtin_mul_overflow(array->count, array->shape[axis], &array->count))
            return 0;
    }
    return 1;
}

ew_status ew_npy_parse(const ew_host *host, const char *name, const void *bytes, int64_t size,
                       ew_array *array) {
    const unsigned char *file = bytes;
    if (size < MAGIC_SIZE + 6 || memcmp(file, "\x93NUMPY", MAGIC_SIZE) != 0 ||
        file[MAGIC_SIZE] < 1 || file[MAGIC_SIZE] > 3)
        return EW_REFUSE(host, "%s is not a NumPy array; write it with numpy.savez", name);
    const int length_size = file[MAGIC_SIZE] == 1 ? 2 : 4;
    const int64_t start = MAGIC_SIZE + 2 + length_size;
    const int64_t length = (int64_t)read_unsigned(file + MAGIC_SIZE + 2, length_size, 0);
    char header[LONGEST_HEADER + 1] = "";
    if (length <= LONGEST_HEADER && start + length <= size)
        memcpy(header, file + start, length);

    *array = (ew_array){0};
    const char *order = value_of(header, "fortran_order");
    const int fortran_order = strncmp(order, "True", 4) == 0;
    if ((!fortran_order && strncmp(order, "False", 5) != 0) ||
        !read_shape(value_of(header, "shape"), array) || !set_strides(array, fortran_order))
        return EW_REFUSE(host, "%s has a damaged header; copy or download the file again", name);
    if (!read_type(value_of(header, "descr"), array))
        return EW_REFUSE(host, "%s does not hold plain numbers; save it as float64", name);
    array->values = file + start + length;
    const int64_t held = (size - start - length) / array->item_size;
    if (held < array->count)
        return EW_REFUSE(host, "%s is cut short, with %ld of its %ld values; download it again",
                         name, held, array->count);
    return EW_OK;
}
