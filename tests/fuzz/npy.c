/* A NumPy array, alone or as member x of an archive. */
#include "arrays/npy.h"
#include "fuzz.h"

ew_status fuzz(const ew_host *host, const char *bytes, int64_t size) {
    ew_array array;
    if (size > 0 && bytes[0] == 'P')
        EW_TRY(ew_npz_read(host, as_file(host, bytes, size), (const char *[]){"x"}, 1, &array));
    else
        EW_TRY(ew_npy_parse(host, "input", bytes, size, &array));
    int64_t last = 0;
    for (int axis = 0; axis < array.axes && array.count > 0; axis++)
        last += (array.shape[axis] - 1) * array.strides[axis];
    volatile double value = 0;
    for (int64_t i = 0; i < array.count; i++)
        value = ew_array_value(&array, last - i);
    (void)value;
    return EW_OK;
}
