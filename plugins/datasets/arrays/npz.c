#include <sys/stat.h>
#include <zip.h>

#include "npy.h"
#include <elsewise/sdk/memory.h>

/* Deflate cannot shrink anything further, so a larger stated size is damage. */
enum { BEST_COMPRESSION = 1032 };

static ew_status damaged(const ew_host *host, const char *name, zip_error_t *error) {
    return EW_REFUSE(host, "%s is damaged or cut short (%s); copy or download it again", name,
                     error ? zip_error_strerror(error) : "Wrong size");
}

static ew_status read_bytes(const ew_host *host, const char *name, zip_file_t *file, void *bytes,
                            int64_t size) {
    /* Asking for one byte more reaches the end, where libzip checks the CRC. */
    const int64_t got = zip_fread(file, bytes, size + 1);
    char extra;
    if (got < 0 || (got == size && zip_fread(file, &extra, 1) < 0))
        return damaged(host, name, zip_file_get_error(file));
    return got == size ? EW_OK : damaged(host, name, NULL);
}

static ew_status read_member(const ew_host *host, const char *path, zip_t *archive,
                             const char *member, ew_array *array) {
    const char *file_name = ew_format(host, "%s.npy", member);
    const char *name = ew_format(host, "array '%s' of %s", member, path);
    if (!file_name || !name)
        return EW_FAILED;
    zip_stat_t entry;
    struct stat whole;
    if (zip_stat(archive, file_name, 0, &entry) != 0)
        return EW_REFUSE(host, "%s has no array '%s'; check that it is the right file", path,
                         member);
    if (stat(path, &whole) != 0 || entry.size / BEST_COMPRESSION > (uint64_t)whole.st_size)
        return damaged(host, name, NULL);
    const int64_t size = (int64_t)entry.size;
    char *bytes = EW_NEW(host, char, size + 1);
    if (!bytes)
        return EW_FAILED;
    zip_file_t *file = zip_fopen_index(archive, entry.index, 0);
    if (!file)
        return damaged(host, name, zip_get_error(archive));
    const ew_status status = read_bytes(host, name, file, bytes, size);
    zip_fclose(file);
    EW_TRY(status);
    return ew_npy_parse(host, name, bytes, size, array);
}

ew_status ew_npz_read(const ew_host *host, const char *path, const char *const *names,
                      int64_t count, ew_array *arrays) {
    int code;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive && code == ZIP_ER_NOENT)
        return EW_REFUSE(host, "cannot read %s: there is no such file; check the path", path);
    ew_status status = EW_OK;
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        status = damaged(host, path, &error);
        zip_error_fini(&error);
        return status;
    }
    for (int64_t k = 0; k < count && status == EW_OK; k++)
        status = read_member(host, path, archive, names[k], &arrays[k]);
    zip_discard(archive);
    return status;
}
