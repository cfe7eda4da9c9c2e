/* A paper_table as LaTeX or Markdown. Users' text stays text in both. */
#include "report/paper.h"

#include <math.h>
#include <string.h>

/* On a line of LaTeX's article, in small type. A wider table is stacked in panels. */
enum { LINE_CHARACTERS = 78 };

typedef struct {
    void (*text)(FILE *file, const char *text);
    const char *row_start, *between, *row_end;
    const char *number_start, *number_end, *bold_start, *bold_end;
    const char *plus_minus, *space, *infinity, *power_start, *power_end;
} syntax;

static void latex_text(FILE *file, const char *text) {
    static const char named[] = "\\^~<>|\"`";
    static const char *const names[] = {"backslash", "asciicircum", "asciitilde", "less",
                                        "greater",   "bar",         "quotedbl",   "asciigrave"};
    for (const char *c = text; *c; c++) {
        if (strchr(named, *c))
            fprintf(file, "\\text%s{}", names[strchr(named, *c) - named]);
        else if (strchr("{}$&#_%", *c))
            fprintf(file, "\\%c", *c);
        else if (strchr("[]*", *c) ||
                 (*c == '-' && c[1] == '-')) /* an argument of \\, or a ligature */
            fprintf(file, "{%c}", *c);
        else
            fputc((unsigned char)*c < ' ' || *c == 0x7F ? ' ' : *c, file);
    }
}

static void markdown_text(FILE *file, const char *text) {
    for (const char *c = text; *c; c++) {
        if (strchr("\\`*_[]<>|&~$#@", *c))
            fputc('\\', file);
        fputc((unsigned char)*c < ' ' || *c == 0x7F ? ' ' : *c, file);
    }
}

static const syntax latex = {latex_text,  "",  " & ",    " \\\\\n", "$",       "$",
                             "\\mathbf{", "}", " \\pm ", "\\;",     "\\infty", " \\times 10^{",
                             "}"};
static const syntax markdown = {markdown_text, "| ",       " | ", " |\n",   "",  "", "**",
                                "**",          " \u00B1 ", " ",   "\u221E", "e", ""};

/* Enough for two digits of the uncertainty, or else three of the value. */
static int decimals_of(const paper_cell *cell) {
    const double spread = isnan(cell->error) ? (cell->high - cell->low) / 4 : cell->error;
    const bool known = spread > 0 && isfinite(spread) && spread > 1e-7 * fabs(cell->value);
    const double size = known ? spread : fabs(cell->value) / 10;
    return size > 0 && isfinite(size) ? (int)fmax(1 - floor(log10(size)), 0) : 0;
}

static void write_number(FILE *file, const syntax *style, double value, int decimals) {
    if (isinf(value)) {
        fprintf(file, "%s%s", value < 0 ? "-" : "", style->infinity);
    } else if (value != 0 && (decimals > 8 || fabs(value) >= 1e12)) {
        const double exponent = floor(log10(fabs(value)));
        fprintf(file, "%.2f%s%.0f%s", value / pow(10, exponent), style->power_start, exponent,
                style->power_end);
    } else {
        decimals = decimals > 8 ? 0 : decimals;
        fprintf(file, "%.*f", decimals, fabs(value) < pow(10, -decimals) / 2 ? 0 : value);
    }
}

static void write_cell(FILE *file, const syntax *style, const paper_cell *cell) {
    if (cell->text)
        style->text(file, cell->text);
    if (cell->text || isnan(cell->value))
        return;
    const int decimals = decimals_of(cell);
    fprintf(file, "%s%s", style->number_start, cell->bold ? style->bold_start : "");
    write_number(file, style, cell->value, decimals);
    fputs(cell->bold ? style->bold_end : "", file);
    if (!isnan(cell->error)) {
        fputs(style->plus_minus, file);
        write_number(file, style, cell->error, decimals);
    } else if (!isnan(cell->low)) {
        fprintf(file, "%s(", style->space);
        write_number(file, style, cell->low, decimals);
        fputs(", ", file);
        write_number(file, style, cell->high, decimals);
        fputc(')', file);
    }
    fputs(style->number_end, file);
}

static bool is_filled(const paper_table *table, int64_t column) {
    for (int64_t at = column; at < table->cells.count; at += table->headings.count) {
        const paper_cell *cell = &table->cells.items[at];
        if (cell->text ? *cell->text != 0 : !isnan(cell->value))
            return true;
    }
    return false;
}

/* The columns that are written together. */
typedef struct {
    const paper_table *table;
    bool shown[2 * MOST_COLUMNS];
    int64_t end; /* where the next panel starts */
} panel;

/* About how many characters a column takes, with the gap beside it. */
static int64_t breadth_of(const paper_table *table, int64_t column) {
    size_t most = strlen(table->headings.items[column]);
    for (int64_t at = column; at < table->cells.count; at += table->headings.count) {
        const paper_cell *cell = &table->cells.items[at];
        const size_t own = cell->text ? strlen(cell->text) : isnan(cell->low) ? 14 : 22;
        most = own > most ? own : most;
    }
    return (int64_t)most + 3;
}

/* Every column of text, and as many of numbers from `first` as fit, but at least one. Columns with
 * nothing in them are left out. */
static panel panel_from(const paper_table *table, int64_t first, int64_t room) {
    panel made = {table, .end = first};
    for (int64_t c = 0; c < table->headings.count; c++) {
        made.shown[c] = table->cells.items[c].text && is_filled(table, c);
        room -= made.shown[c] ? breadth_of(table, c) : 0;
    }
    for (bool any = false; made.end < table->headings.count; made.end++) {
        if (made.shown[made.end] || !is_filled(table, made.end))
            continue;
        room -= breadth_of(table, made.end);
        if (any && room < 0)
            break;
        any = made.shown[made.end] = true;
    }
    return made;
}

/* Row -1 is the headings. */
static void write_rows(FILE *file, const syntax *style, const panel *part, int64_t first,
                       int64_t end) {
    const paper_table *table = part->table;
    const int64_t width = table->headings.count;
    for (int64_t row = first; row < end; row++) {
        const char *before = style->row_start;
        for (int64_t c = 0; c < width; c++) {
            if (!part->shown[c])
                continue;
            fputs(before, file);
            before = style->between;
            write_cell(file, style,
                       row < 0 ? &(paper_cell){.text = table->headings.items[c]}
                               : &table->cells.items[row * width + c]);
        }
        fputs(style->row_end, file);
    }
}

static void write_alignments(FILE *file, const panel *part, const char *left, const char *right) {
    for (int64_t c = 0; c < part->table->headings.count; c++)
        if (part->shown[c])
            fputs(part->table->cells.items[c].text ? left : right, file);
}

ew_status write_latex(const ew_host *host, FILE *file, const void *context) {
    (void)host;
    const paper_table *table = context;
    fputs("% Needs \\usepackage{booktabs} and "
          "\\usepackage[T1]{fontenc}.\n\\begin{table}\n\\centering\n\\caption{",
          file);
    latex_text(file, table->caption);
    fprintf(file, "}\n\\label{tab:%s}\n\\small\n", table->name);
    for (panel part = {0}; part.end < table->headings.count;) {
        fputs(part.end ? "\\par\\medskip\n\\begin{tabular}{" : "\\begin{tabular}{", file);
        part = panel_from(table, part.end, LINE_CHARACTERS);
        write_alignments(file, &part, "l", "r");
        fputs("}\n\\toprule\n", file);
        write_rows(file, &latex, &part, -1, 0);
        fputs("\\midrule\n", file);
        write_rows(file, &latex, &part, 0, table->cells.count / table->headings.count);
        fputs("\\bottomrule\n\\end{tabular}\n", file);
    }
    fputs("\\end{table}\n", file);
    return EW_OK;
}

ew_status write_markdown(const ew_host *host, FILE *file, const void *context) {
    (void)host;
    const paper_table *table = context;
    const panel whole = panel_from(table, 0, INT64_MAX);
    write_rows(file, &markdown, &whole, -1, 0);
    write_alignments(file, &whole, "|---", "|--:");
    fputs("|\n", file);
    write_rows(file, &markdown, &whole, 0, table->cells.count / table->headings.count);
    fputc('\n', file);
    markdown_text(file, table->caption);
    fputc('\n', file);
    return EW_OK;
}
