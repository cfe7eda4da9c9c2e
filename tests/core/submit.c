/* What `submit` asks of Slurm, with scripts standing in for its commands. */
#include "fixtures.h"
#include "kit/kit.h"

#include <sys/stat.h>

static outcome submit(const char *shards) {
    chmod(write_text("bin/sbatch", "#!/bin/sh\ncase \"$*\" in *--array=0-9??*) exit 1;; *--array*) "
                                   "echo \"$*\" >arguments; cat >job;; esac; echo 7\n"),
          0700);
    chmod(write_text("bin/scontrol",
                     "#!/bin/sh\nprintf 'Configuration\\nMaxArraySize            = 501\\n'\n"),
          0700);
    write_data(100, 1);
    return SHELL("cd \"$1\"; PATH=$PWD/bin:$PATH \"$2\" submit \"$3\" --out out --shards \"$4\" "
                 "--throttle 3",
                 scratch(""), build_path("elsewise"), write_study("models: {a: linear}"), shards);
}

static outcome run_job(void) {
    return SHELL("cd \"$1\"; SLURM_ARRAY_TASK_ID=0 sh job", scratch(""));
}

Test(submit, jobs_run_the_pipeline_as_it_was_and_refuse_changed_data) {
    cr_assert_eq(submit("1").status, 0);
    write_study("models: {edited: constant}");
    const outcome run = run_job();
    cr_assert_eq(run.status, 0, "%s", run.err);
    assert_contains(read_scratch("out/metrics.csv"), "\na,");
    write_data(100, 2);
    assert_contains(run_job().err, "has changed since the study was submitted");
}

Test(submit, it_throttles_and_uses_a_whole_node) {
    cr_assert_eq(submit("20").status, 0);
    assert_contains(read_scratch("arguments"), "--array=0-19%3");
    const outcome words =
        SHELL("cd \"$1\"; sed -i 's/^exec/echo/' job; SLURM_CPUS_ON_NODE=48 sh job; "
              "SLURM_CPUS_ON_NODE=48 SLURM_CPUS_PER_TASK=4 sh job",
              scratch(""));
    assert_contains(words.out, "--jobs 48\n");
    assert_contains(words.out, "--jobs 4\n");
}

Test(submit, too_many_shards_get_the_remedy) {
    const outcome run = submit("1000");
    cr_assert_eq(run.status, 2);
    assert_contains(run.err, "give --shards 501 or fewer");
}
