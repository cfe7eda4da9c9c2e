/* Saving a fit. A folder has two places for one, and study.json names the one in use. A save fills
 * the other and then replaces study.json, so until that one step the earlier fit is whole. */
#include "api/state.h"

#include "base/json.h"
#include "base/scope.h"
#include "run/model_file.h"
#include "store/folder.h"
#include "store/parts.h"

#include <string.h>
#include <unistd.h>

/* No study gives a folder these names. */
static const char *const places[] = {"runs/model", "runs/model.2"};

static int place_number(const char *folder) {
    return strcmp(folder, places[0]) == 0 ? 0 : strcmp(folder, places[1]) == 0 ? 1 : -1;
}

static ew_status refuse_folder(const ew_host *host, const char *folder) {
    return EW_REFUSE(host, "%s is not empty, nor a saved fit; give a new folder", folder);
}

/* Without a study.json, a folder may hold what a first save that was killed left behind. */
static ew_status check_unused(const ew_host *host, const char *folder, const char *const *names,
                              int64_t count) {
    const char *runs = NEED(path_join(host, folder, "runs"));
    if (count > 1 || (count == 1 && (strcmp(*names, "runs") != 0 || !path_is_folder(runs))))
        return refuse_folder(host, folder);
    names = NEED(folder_list(host, runs, &count));
    for (int64_t i = 0; i < count; i++)
        if (place_number(NEED(path_join(host, "runs", names[i]))) < 0)
            return refuse_folder(host, folder);
    return EW_OK;
}

/* Gives the number of the place that is not in use. */
static ew_status find_free_place(const ew_host *host, const char *folder, int *place) {
    int64_t count;
    const char **names = NEED(folder_list(host, folder, &count));
    *place = 0;
    if (!path_exists(NEED(path_join(host, folder, MANIFEST_FILE))))
        return check_unused(host, folder, names, count);
    manifest old = {0};
    const ew_status status = manifest_read(host, folder, &old);
    if (status == EW_FAILED)
        return status;
    if (status != EW_OK || old.entries.count != 1 || place_number(old.entries.items->folder) < 0)
        return refuse_folder(host, folder);
    *place = place_number(old.entries.items->folder) == 0;
    return EW_OK;
}

/* Files of the user's stay, and so do the folders that hold them. */
static ew_status clear_place(const ew_host *host, const char *folder, int number) {
    const char *place = NEED(path_join(host, folder, places[number]));
    int64_t count;
    const char **replicates = NEED(folder_list(host, place, &count));
    for (int64_t i = 0; i < count; i++) {
        const char *run = NEED(path_join(host, place, replicates[i]));
        if (replicates[i][strspn(replicates[i], "0123456789")])
            continue;
        unlink(NEED(path_join(host, run, RECORD_FILE)));
        unlink(NEED(path_join(host, run, MODEL_FILE)));
        rmdir(run);
    }
    rmdir(place);
    return EW_OK;
}

static ew_status write_record(const ew_host *host, const analysis_state *state,
                              const char *checksum, const char *path) {
    json_t *record = NEED(json_keep(host, json_deep_copy(state->record)));
    EW_TRY(json_merge(host, record,
                      NEED(json_keep(host, json_pack("{s{ss}}", "hashes", "model", checksum)))));
    return file_write(host, path, json_write, record);
}

static ew_status write_run(const ew_host *host, const analysis_state *state, const char *run) {
    const char *model_path = NEED(path_join(host, run, MODEL_FILE)), *checksum = "";
    const tensor_file *model = state->saved_model;
    if (!model && state->run.model.fitted.model)
        EW_TRY(predictor_save(host, &state->run.model.fitted, &model));
    EW_TRY(folder_make(host, run));
    if (model) {
        EW_TRY(file_write(host, model_path, tensors_write, model));
        checksum = NEED(tensors_checksum(host, model));
    }
    EW_TRY(write_record(host, state, checksum, NEED(path_join(host, run, RECORD_FILE))));
    return folder_sync(host, run);
}

/* Writes all that takes room. The earlier fit's tables go last, lest they pass for this one's. */
static ew_status prepare(const ew_host *host, const analysis_state *state, const char *folder,
                         int place, const char *new_manifest) {
    manifest study = state->study;
    manifest_entry entry = *study.entries.items;
    entry.folder = places[place];
    study.entries.items = &entry;
    const char *run = run_name(host, entry.folder, study.replicates.items[0]);
    EW_TRY(write_run(host, state, NEED(path_join(host, folder, run))));
    EW_TRY(file_write(host, new_manifest, manifest_write, &study));
    return folder_retract_derived(host, folder);
}

static ew_status save(const ew_host *host, const analysis_state *state, const char *folder) {
    const char *manifest_path = NEED(path_join(host, folder, MANIFEST_FILE)),
               *new_manifest = NEED(private_path(host, folder, "partial", MANIFEST_FILE));
    int place = 0;
    EW_TRY(find_free_place(host, folder, &place)); /* a folder that is refused gets no lock */
    EW_TRY(folder_make_areas(host, folder));
    EW_TRY(folder_lock(host, folder, MANIFEST_LOCK));
    EW_TRY(find_free_place(host, folder, &place));
    EW_TRY(clear_place(host, folder, place));
    const ew_status status = prepare(host, state, folder, place, new_manifest);
    if (status != EW_OK) {
        clear_place(host, folder, place);
        return status;
    }
    EW_TRY(file_move(host, new_manifest, manifest_path));
    return clear_place(host, folder, 1 - place);
}

ew_status state_save(const ew_host *parent, const analysis_state *state, const char *folder) {
    const ew_host *host = NEED(scope_open(parent));
    return scope_end(host, save(host, state, folder));
}
