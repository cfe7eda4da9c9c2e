/* The report's figures as SVG files that stand alone. */
#ifndef REPORT_FIGURE_FILES_H
#define REPORT_FIGURE_FILES_H

#include "report/page.h"

enum { TITLE_HEIGHT = 26 };

typedef struct {
    page drawing; /* to `say` the figure's own elements to, below TITLE_HEIGHT */
    const char *title;
    char *text;
    size_t size;
} figure_file;

/* For a page that collects its figures. The second adds the file to them, named by its title. */
void figure_file_begin(const page *out, figure_file *figure, const char *title, int width,
                       int height);
void figure_file_end(const page *out, figure_file *figure);

#endif
