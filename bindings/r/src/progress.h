/* A line with the stage and its time left, during a long call that a person is watching. */
#ifndef PROGRESS_H
#define PROGRESS_H

typedef struct {
    int wanted;
    char stage[17], shown[64];
    double started, done, began, advanced; /* `advanced` is when `done` last rose */
} progress_line;

/* The only one that does not call R. */
void progress_post(progress_line *line, const char *stage, double done);

progress_line progress_begin(void);
void progress_draw(progress_line *line);
void progress_end(progress_line *line);

#endif
