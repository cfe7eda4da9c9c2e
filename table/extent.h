/* Which rows an SPSS or SAS file holds, where ReadStat would give too many or too few. */
#ifndef TABLE_EXTENT_H
#define TABLE_EXTENT_H

#include <elsewise/host.h>

typedef struct {
    int64_t rows;           /* with any that were deleted; -1 unless they had to be counted */
    int is_unstated;        /* the header lacks that count */
    const uint8_t *deleted; /* for each row, or NULL */
    const char *flaw;       /* what shows that the file is damaged, or NULL */
} ew_extent;

typedef struct ew_binary_file ew_binary_file;

/* A file that is not of the finder's format is left for ReadStat to refuse. */
typedef ew_status ew_extent_finder(ew_binary_file *file, ew_extent *extent);
ew_extent_finder ew_spss_extent, ew_sas_extent, ew_transport_extent;

/* Without a finder, this only checks that the file can be read. */
ew_status ew_find_extent(const ew_host *host, const char *path, ew_extent_finder *finder,
                         ew_extent *extent);

#endif
