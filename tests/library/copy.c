/* Loads the fit in one folder and saves it to another, for tests that fail or kill a save. */
#include <elsewise/elsewise.h>
#include <stdio.h>

int main(int argc, char **argv) {
    ew_analysis *analysis = argc == 3 ? ew_analysis_new(NULL) : NULL;
    if (!analysis)
        return EW_BAD_INPUT;
    ew_status status = ew_analysis_load(analysis, argv[1], NULL);
    if (status == EW_OK)
        status = ew_analysis_save(analysis, argv[2]);
    if (status != EW_OK)
        fprintf(stderr, "%s\n", ew_analysis_error(analysis));
    ew_analysis_free(analysis);
    return status;
}
