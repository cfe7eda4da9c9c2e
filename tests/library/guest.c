/* The library is a guest in its caller's process. */
#include "kit/kit.h"
#include "people.h"

#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

static const char pipeline[] = ON_PEOPLE "level: 0.9\nmodels: {a: {use: mlp, with: {epochs: 3}}}";

typedef struct {
    ew_setup setup;
    const char *folder;
    ew_status status;
    uint64_t hash;
} job;

static ew_status analyse(ew_analysis *analysis, job *work) {
    people study;
    const ew_frame *result;
    EW_TRY(ew_analysis_fit(analysis, pipeline, make_people(&study, 300)));
    EW_TRY(ew_analysis_save(analysis, work->folder));
    EW_TRY(ew_analysis_load(analysis, work->folder, NULL));
    EW_TRY(ew_analysis_predict(analysis, &study.frame, NULL, NULL, &result));
    work->hash = frame_hash(result);
    EW_TRY(ew_analysis_estimate(analysis, &result));
    work->hash += frame_hash(result);
    const char *page;
    EW_TRY(ew_analysis_report(analysis, &page));
    work->hash += text_hash(page);
    return EW_OK;
}

static void *perform(void *work) {
    ew_analysis *analysis = ew_analysis_new(&((job *)work)->setup);
    ((job *)work)->status = analyse(analysis, work);
    ew_analysis_free(analysis);
    return NULL;
}

static uint64_t hash_alone(const char *folder) {
    job alone = {{sizeof(ew_setup), .threads = 1}, .folder = scratch(folder)};
    perform(&alone);
    cr_assert_eq(alone.status, EW_OK);
    return alone.hash;
}

Test(guest, two_threads_at_once_under_a_decimal_comma_get_the_same_numbers) {
    const uint64_t expected = hash_alone("alone");
    const outcome made = SHELL("localedef -i de_DE -f ISO-8859-1 \"$1\"", scratch("comma"));
    cr_assert_eq(made.status, 0, "%s", made.err);
    setenv("LOCPATH", scratch(""), 1);
    cr_assert(setlocale(LC_ALL, "comma"));
    job jobs[] = {{{sizeof(ew_setup), .threads = 2}, .folder = scratch("first")},
                  {{sizeof(ew_setup), .threads = 3}, .folder = scratch("second")}};
    pthread_t other;
    cr_assert_eq(pthread_create(&other, NULL, perform, &jobs[1]), 0);
    perform(&jobs[0]);
    pthread_join(other, NULL);
    cr_assert_str_eq(text("%.1f", 0.5), "0,5");
    setlocale(LC_ALL, "C");
    for (int i = 0; i < 2; i++)
        cr_assert(jobs[i].status == EW_OK && jobs[i].hash == expected);
}

Test(guest, the_rounding_mode_and_blas_threads_neither_matter_nor_change) {
    const uint64_t expected = hash_alone("plain");
    void *blas = dlopen("libopenblas.so.0", RTLD_NOW);
    int (*get)(void);
    void (*set)(int);
    *(void **)&get = dlsym(blas, "openblas_get_num_threads");
    *(void **)&set = dlsym(blas, "openblas_set_num_threads");
    set(2);
    const int threads = get();
    people study;
    make_people(&study, 300);
    ew_analysis *analysis = ew_analysis_new(NULL);
    fesetround(FE_UPWARD);
    cr_assert_eq(ew_analysis_fit(analysis, pipeline, &study.frame), EW_OK);
    const ew_frame *result;
    cr_assert_eq(ew_analysis_predict(analysis, &study.frame, NULL, NULL, &result), EW_OK);
    cr_assert(fegetround() == FE_UPWARD && get() == threads);
    fesetround(FE_TONEAREST);
    uint64_t hash = frame_hash(result);
    cr_assert_eq(ew_analysis_estimate(analysis, &result), EW_OK);
    hash += frame_hash(result);
    const char *page;
    cr_assert_eq(ew_analysis_report(analysis, &page), EW_OK);
    cr_assert_eq(hash + text_hash(page), expected);
    ew_analysis_free(analysis);
}

typedef struct {
    pthread_t caller;
    const char *stop_at;
    int calls_after, calls_elsewhere, stopped;
} watcher;

static ew_status watch(void *context, const char *stage, double done) {
    watcher *seen = context;
    seen->calls_after += seen->stopped;
    seen->calls_elsewhere += !pthread_equal(seen->caller, pthread_self());
    seen->stopped = seen->stop_at && strcmp(stage, seen->stop_at) == 0 &&
                    (done > 0 || strcmp(stage, "fit") != 0);
    return seen->stopped ? EW_CANCELLED : EW_OK;
}

Test(guest, progress_comes_on_the_callers_thread_and_can_cancel) {
    static const char endless[] = ON_PEOPLE
        "models: {a: {use: mlp, sampler: ensemble, with: {epochs: 1000000, patience: 1000000}}}";
    people study;
    watcher seen = {.caller = pthread_self(), .stop_at = "fit"};
    test_host();
    ew_analysis *analysis =
        ew_analysis_new(&(ew_setup){sizeof(ew_setup), 2, watch, .context = &seen});
    cr_assert_eq(ew_analysis_fit(analysis, endless, make_people(&study, 300)), EW_CANCELLED, "%s",
                 ew_analysis_error(analysis));
    seen.stop_at = "aipw", seen.stopped = 0;
    cr_assert_eq(ew_analysis_fit(analysis, pipeline, &study.frame), EW_CANCELLED);
    seen.stop_at = NULL, seen.stopped = 0;
    cr_assert_eq(ew_analysis_fit(analysis, pipeline, &study.frame), EW_OK);
    cr_assert(seen.calls_after == 0 && seen.calls_elsewhere == 0);
    ew_analysis_free(analysis);
}

Test(guest, each_failed_allocation_is_a_status_with_no_leak) {
    const outcome run =
        run_program((const char *[]){build_path("tests/library/starve"), scratch(""), "7", NULL});
    if (run.status == 77)
        cr_skip_test("AddressSanitizer has its own malloc");
    cr_assert_eq(run.status, 0, "%s%s", run.out, run.err);
}

Test(guest, it_imports_nothing_that_a_guest_may_not_use_and_has_no_mutable_global) {
    const char *library = build_path("libelsewise.so");
    const outcome imports =
        SHELL("nm -Duj \"$1\" | cut -d@ -f1 | grep -xE '_?exit|abort|v?fork|system|posix_spawnp?|"
              "(__)?printf(_chk)?|puts|putchar|perror|stdout|stderr|signal|sigaction|setenv|putenv|"
              "setlocale|readlink'",
              library);
    cr_assert(imports.status == 1 && !*imports.err, "%s%s", imports.out, imports.err);
    const outcome exports =
        SHELL("nm -Dj --defined-only \"$1\" | grep -vE '^(ew_analysis_|ew_version|_)'", library);
    cr_assert(exports.status == 1 && !*exports.err, "%s%s", exports.out, exports.err);
    const outcome globals =
        SHELL("objdump -t \"$1\" \"$2\" | grep -E ' O \\.t?(data|bss)' | grep -vE "
              "'data\\.rel\\.ro|__(odr_)?asan'",
              build_path("core/libcore.a"), build_path("libapi.a"));
    cr_assert(globals.status == 1 && !*globals.err, "%s%s", globals.out, globals.err);
}
