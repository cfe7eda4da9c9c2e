/* Finding a data set's files. */
#ifndef DATASETS_FOLDER_H
#define DATASETS_FOLDER_H

#include <elsewise/plugin.h>

/* The paths in `folder` whose names match a pattern such as "zymu_*.csv", with numbers in rising
 * order. There are none if the folder does not exist. */
ew_status ew_list_files(const ew_host *host, const char *folder, const char *pattern,
                        ew_texts *paths);

#endif
