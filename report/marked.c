/* The labels and numbers are the table's own text, so they wrap and can be copied. Only the marks
 * are SVG, placed by percentages. */
#include "report/marked.h"

#include "report/axis.h"
#include "report/figure_files.h"

void marked_add(marked_table *table, marked_row row) {
    if (table->count < MOST_MARKED_ROWS)
        table->rows[table->count] = row;
    table->count++;
}

static double percent_along(const axis *range, double value) {
    return 100 * axis_position(range, value);
}

static void draw_stroke(const page *out, const char *style, const axis *range, double from,
                        double to, int thickness) {
    say(out, "<rect class=\"%s\" x=\"%.1f%%\" width=\"%.1f%%\" y=\"%d\" height=\"%d\" rx=\"1.5\"/>",
        style, percent_along(range, fmin(from, to)),
        fabs(percent_along(range, to) - percent_along(range, from)), 14 - thickness / 2, thickness);
}

static bool is_ranged(const marked_table *table, const marked_row *row) {
    return table->range_heading && row->low <= row->high;
}

static void draw_mark(const page *out, const marked_table *table, const marked_row *row,
                      const axis *range) {
    const double zero = percent_along(range, 0);
    say(out, "<line class=\"zero\" x1=\"%.1f%%\" x2=\"%.1f%%\" y2=\"28\"/>", zero, zero);
    if (is_ranged(table, row))
        draw_stroke(out, "column", range, fmax(row->low, range->low), fmin(row->high, range->high),
                    4);
    if (isfinite(row->value) && table->range_heading)
        say(out, "<circle class=\"dot\" cx=\"%.1f%%\" cy=\"14\" r=\"4.5\"/>",
            percent_along(range, row->value));
    else if (isfinite(row->value))
        draw_stroke(out, "dot", range, 0, row->value, 14);
}

static const char *value_text(const page *out, const marked_table *table, const marked_row *row) {
    return estimate_text(out->host, row->value, is_ranged(table, row) ? row->high - row->low : NAN);
}

static void draw_row(const page *out, const marked_table *table, const marked_row *row,
                     const axis *range) {
    say(out, "<tr><td>%.120s", row->label);
    if (row->detail && *row->detail)
        say(out, " <small>%s</small>", row->detail);
    say(out, "</td><td class=\"mark c%d\"><svg width=\"100%%\" height=\"28\" aria-hidden=\"true\">",
        row->colour);
    draw_mark(out, table, row, range);
    say(out, "</svg></td><td class=\"number\">%s</td>", value_text(out, table, row));
    if (table->range_heading)
        say(out, "<td class=\"number soft\">%s</td>", range_text(out->host, row->low, row->high));
    say(out, "</tr>\n");
}

static void label_ticks(const page *out, const axis *range) {
    for (int tick = 0; tick < axis_tick_count(range); tick++)
        say(out, "<text x=\"%.1f%%\" y=\"13\" text-anchor=\"middle\">%s</text>",
            percent_along(range, axis_tick(range, tick)), axis_label(out->host, range, tick));
}

static void draw_ticks(const page *out, const axis *range) {
    say(out, "<tfoot><tr><td></td><td class=\"mark\"><svg width=\"100%%\" height=\"18\" "
             "aria-hidden=\"true\">");
    label_ticks(out, range);
    say(out, "</svg></td></tr></tfoot>");
}

static void draw_file(const page *out, const marked_table *table, int64_t shown,
                      const axis *range) {
    enum { LABELS = 270, MARKS = 220, WIDTH = 680, ROW = 28 };
    figure_file figure;
    const page *file = &figure.drawing;
    figure_file_begin(out, &figure, table->title, WIDTH, TITLE_HEIGHT + ROW * ((int)shown + 1));
    for (int i = 0; i <= shown; i++) {
        const marked_row *row = &table->rows[i < shown ? i : 0];
        const int y = TITLE_HEIGHT + ROW * i;
        const bool detailed = row->detail && *row->detail;
        say(file,
            "<svg class=\"c%d\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" overflow=\"visible\">",
            row->colour, LABELS, y, MARKS, ROW);
        if (i == shown) {
            label_ticks(file, range);
            say(file, "</svg>\n");
            break;
        }
        draw_mark(file, table, row, range);
        say(file, "</svg><text y=\"%d\">%.48s</text><text y=\"%d\" opacity=\".7\">%.48s</text>",
            y + (detailed ? 12 : 18), row->label, y + 24, detailed ? row->detail : "");
        say(file, "<text x=\"%d\" y=\"%d\">%s", LABELS + MARKS + 20, y + 18,
            value_text(out, table, row));
        if (is_ranged(table, row))
            say(file, " (%s)", range_text(out->host, row->low, row->high));
        say(file, "</text>\n");
    }
    figure_file_end(out, &figure);
}

void marked_draw(const page *out, const marked_table *table) {
    const int64_t shown = table->count < MOST_MARKED_ROWS ? table->count : MOST_MARKED_ROWS;
    if (shown == 0)
        return;
    axis range = {0};
    for (const marked_row *row = table->rows; row < table->rows + shown; row++) {
        axis_include(&range, row->value);
        axis_include(&range, row->low);
        axis_include(&range, row->high);
    }
    axis_finish(&range, 4);
    if (out->figures)
        draw_file(out, table, shown, &range);

    say(out,
        "<figure><figcaption>%s</figcaption><table class=\"marked\">\n"
        "<thead><tr><td colspan=\"2\"></td><th class=\"number\">%s</th>",
        table->title, table->value_heading);
    if (table->range_heading)
        say(out, "<th class=\"number\">%s</th>", table->range_heading);
    say(out, "</tr></thead><tbody>\n");
    for (int64_t i = 0; i < shown; i++)
        draw_row(out, table, &table->rows[i], &range);
    say(out, "</tbody>");
    if (table->range_heading)
        draw_ticks(out, &range);
    say(out, "</table>");
    if (table->count > shown)
        say(out, "<small>And %ld more, in %s.</small>", (long)(table->count - shown), table->rest);
    end_figure(out, table->caption);
}
