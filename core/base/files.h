/* Files and paths, with errors that name them. */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include <elsewise/host.h>
#include <stdbool.h>

bool path_exists(const char *path);
bool path_is_folder(const char *path);
const char *path_join(const ew_host *host, const char *folder, const char *name);
const char *path_folder(const ew_host *host, const char *path);
const char *path_name(const char *path);

/* From the root, with no links on the way to its folder. */
const char *path_absolute(const ew_host *host, const char *path);

/* The sorted names in a folder, less those that start with a dot. None if it cannot be read. */
const char **folder_list(const ew_host *host, const char *folder, int64_t *count);

/* Writes the folder's list of names through to the disk. */
ew_status folder_sync(const ew_host *host, const char *path);

/* With any parents that are missing. */
ew_status folder_make(const ew_host *host, const char *path);

/* The content ends with an extra 0. A file that is unreadable or over `limit` is bad input. */
ew_status file_read(const ew_host *host, const char *path, int64_t limit, char **content,
                    int64_t *size);

typedef ew_status file_writer(const ew_host *host, FILE *file, const void *context);

/* Writes a file through to the disk. If anything fails, the file is removed. */
ew_status file_write(const ew_host *host, const char *path, file_writer *writer,
                     const void *context);

/* The same for a file with a line for each person, which is closed to other users from the start.
 */
ew_status file_write_private(const ew_host *host, const char *path, file_writer *writer,
                             const void *context);

/* Gives what `writer` writes, in host memory. */
ew_status text_write(const ew_host *host, file_writer *writer, const void *context,
                     const char **text);

/* A file_writer whose context is a string. */
ew_status write_string(const ew_host *host, FILE *file, const void *text);

/* The move is on the disk when this returns. */
ew_status file_move(const ew_host *host, const char *from, const char *to);

/* EW_FAILED, with errno as the cause and a remedy for it. */
ew_status fail_to_write(const ew_host *host, const char *path);

#endif
