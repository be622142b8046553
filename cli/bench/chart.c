#include "cli/bench/chart.h"

#include <math.h>
#include <sys/param.h>

#include "cli/bench/jvm.h"

#define ROWS_A_DECADE 3
#define LABEL_COLUMNS 8
#define COLUMNS_A_TICK 10

/** The row that each column reaches, where row 0 is one second. */
struct heights {
    int rows[DS_BENCH_ITERATIONS];
    int columns, lowest, highest;
};

static struct heights measure_heights(const struct ds_timings *timings, int iterations_a_column)
{
    struct heights heights = {.lowest = INT32_MAX, .highest = INT32_MIN};
    for (int first = 0; first < timings->count; first += iterations_a_column) {
        double slowest = 0;
        for (int i = first; i < first + iterations_a_column && i < timings->count; i++)
            slowest = fmax(slowest, timings->seconds[i]);
        int row = (int)lround(log10(slowest) * ROWS_A_DECADE);
        heights.rows[heights.columns++] = row;
        heights.lowest = MIN(heights.lowest, row);
        heights.highest = MAX(heights.highest, row);
    }
    return heights;
}

static void write_row(struct ds_page *page, struct ds_arena *arena, int row,
                      const struct heights *bars, const struct heights *marks)
{
    const char *label =
        row % ROWS_A_DECADE ? "" : ds_timing_text(arena, pow(10, (double)row / ROWS_A_DECADE));
    ds_page_begin(page, 0, 0);
    ds_page_add(page, DS_STYLE_DIM, "%*s |", LABEL_COLUMNS, label);
    for (int i = 0; i < bars->columns; i++) {
        if (marks->rows[i] == row)
            ds_page_add(page, DS_STYLE_HEALTHY, "o");
        else
            ds_page_add(page, DS_STYLE_PLAIN, bars->rows[i] >= row ? "#" : " ");
    }
    ds_page_end(page);
}

static void write_axis(struct ds_page *page, int columns, int iterations_a_column)
{
    ds_page_begin(page, LABEL_COLUMNS + 1, 0);
    for (int i = -1; i < columns; i++)
        ds_page_add(page, DS_STYLE_DIM, i < 0 || i % COLUMNS_A_TICK == 0 ? "+" : "-");
    ds_page_end(page);
    ds_page_begin(page, LABEL_COLUMNS + 2, 0);
    for (int i = 0; i < columns; i += COLUMNS_A_TICK)
        ds_page_add(page, DS_STYLE_DIM, "%-*d", COLUMNS_A_TICK, i * iterations_a_column);
    ds_page_add(page, DS_STYLE_DIM, "iteration");
    ds_page_end(page);
}

void ds_write_timings_chart(struct ds_page *page, const struct ds_timings *run,
                            const struct ds_timings *control)
{
    DS_CLEANUP(ds_arena_clear) struct ds_arena arena = {0};
    int room = page->columns - LABEL_COLUMNS - 2 * COLUMNS_A_TICK;
    int iterations_a_column = run->count > room ? 2 : 1;
    struct heights bars = measure_heights(run, iterations_a_column);
    struct heights marks = measure_heights(control, iterations_a_column);

    ds_page_line(page, 0, "CPU time of each iteration: # with %s, o in the control run",
                 DS_BENCH_CUTOFF_FLAG);
    // Both ends of the scale are whole decades, so that they have labels.
    int top = (int)ceil((double)MAX(bars.highest, marks.highest) / ROWS_A_DECADE);
    int bottom = (int)floor((double)MIN(bars.lowest, marks.lowest) / ROWS_A_DECADE);
    for (int row = top * ROWS_A_DECADE; row >= bottom * ROWS_A_DECADE; row--)
        write_row(page, &arena, row, &bars, &marks);
    write_axis(page, bars.columns, iterations_a_column);
}
