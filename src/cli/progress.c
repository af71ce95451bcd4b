#include "cli/progress.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/console.h"
#include "job/amounts.h"
#include "mpi/session.h"
#include "report/draw/escape.h"
#include "result/journal.h"

enum { WIDEST_BAR = 40, NARROWEST_BAR = 8, LINE = 160 };

static const double FIRST_STEP_SECONDS = 1;
static const double FIRST_LINE_SECONDS = 5;
static const double RAREST_LINE_SECONDS = 600;

static int columns_of(int descriptor) {
    if (!isatty(descriptor)) return 0;
    struct winsize size;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/* A rank's standard error is a pipe to the launcher, so the launcher's own is what counts. */
static int launcher_columns(void) {
    char link[64];
    char target[16] = "";
    (void)snprintf(link, sizeof link, "/proc/%ld/fd/2", (long)getppid());
    if (readlink(link, target, sizeof target - 1) < 0 ||
        (strncmp(target, "/dev/pts/", 9) != 0 && strncmp(target, "/dev/tty", 8) != 0))
        return 0;
    int descriptor = open(link, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return 0;
    int columns = columns_of(descriptor);
    (void)close(descriptor);
    return columns;
}

static int terminal_columns(void) {
    const char *kind = getenv("TERM");
    if (kind && strcmp(kind, "dumb") == 0) return 0;
    return fewcast_under_launcher() ? launcher_columns() : columns_of(STDERR_FILENO);
}

/* Rounds down, so that 100 % means done. */
static double percent(uint64_t done, uint64_t all) {
    return all ? floor(100 * (double)done / (double)all) : 0;
}

static void start(fewcast_meter *meter, const fewcast_progress *progress) {
    *meter = (fewcast_meter){true, terminal_columns(), FIRST_LINE_SECONDS};
    char resumed[64] = "";
    if (progress->tasks_resumed > 0)
        (void)snprintf(resumed, sizeof resumed, "; resuming with %s done",
                       fewcast_amount_count(progress->tasks_resumed).text);
    fewcast_print_note("%s task%s on %d rank%s%s", fewcast_amount_count(progress->tasks).text,
                       progress->tasks == 1 ? "" : "s", progress->ranks,
                       progress->ranks == 1 ? "" : "s", resumed);
}

static int describe(const fewcast_progress *progress, char line[LINE]) {
    int length =
        snprintf(line, LINE, "%.0f %% of %s tasks", percent(progress->tasks_done, progress->tasks),
                 fewcast_amount_count(progress->tasks).text);
    if (isnan(progress->seconds_left)) return length;
    double rate = (double)(progress->tasks_done - progress->tasks_resumed) / progress->seconds;
    fewcast_amount pace = fewcast_amount_count((uint64_t)rate);
    if (rate < 10) (void)snprintf(pace.text, sizeof pace.text, "%.2g", rate);
    return length + snprintf(line + length, (size_t)(LINE - length), ", %s a second, %s left",
                             pace.text, fewcast_amount_time(progress->seconds_left).text);
}

static void draw_bar(int columns, double percent_done, const char *line, int length) {
    /* The words get a fixed share, so that the bar keeps its width as they change. */
    int width = columns - 4 - (length > 60 ? length : 60);
    if (width > WIDEST_BAR) width = WIDEST_BAR;
    char bar[WIDEST_BAR];
    for (int i = 0; i < width; i++)
        bar[i] = i + 1 <= width * percent_done / 100 ? '#' : '-';
    if (width < NARROWEST_BAR)
        (void)fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
    else
        (void)fprintf(stderr, "\r[%.*s] %s\033[K", width, bar, line);
}

static void show(fewcast_meter *meter, const fewcast_progress *progress, const char *line,
                 int length) {
    if (meter->columns) {
        draw_bar(meter->columns, percent(progress->tasks_done, progress->tasks), line, length);
    } else if (progress->seconds >= meter->due) {
        fewcast_print_note("%s", line);
        meter->due = progress->seconds + fmin(progress->seconds, RAREST_LINE_SECONDS);
    }
}

int fewcast_meter_update(const fewcast_progress *progress, void *context) {
    fewcast_meter *meter = context;
    if (!meter->started) start(meter, progress);
    char line[LINE];
    show(meter, progress, line, describe(progress, line));
    return 0;
}

int fewcast_step_meter_update(const fewcast_progress *progress, void *context) {
    fewcast_step_meter *steps = context;
    if (progress->seconds < FIRST_STEP_SECONDS) return 0;
    if (!steps->meter.started) steps->meter = (fewcast_meter){true, terminal_columns(), 0};
    char line[LINE];
    int length = snprintf(line, LINE, "%.0f %% of %s %s, after %s",
                          percent(progress->tasks_done, progress->tasks),
                          fewcast_amount_count(progress->tasks).text, steps->unit,
                          fewcast_amount_time(progress->seconds).text);
    show(&steps->meter, progress, line, length);
    return 0;
}

void fewcast_meter_end(const fewcast_meter *meter) {
    if (meter->columns) (void)fputs("\r\033[K", stderr);
}

fewcast_status fewcast_describe_unfinished(const char *output, fewcast_text *text,
                                           fewcast_error *err) {
    fewcast_journal_state state;
    fewcast_status status = fewcast_journal_peek(output, &state, err);
    if (status != FEWCAST_OK || !state.exists) return status;
    const fewcast_journal_entry *last = &state.last;
    fewcast_text_printf(text, "The sweep to ");
    fewcast_escape_terminal(text, output);
    if (last->tasks == 0)
        fewcast_text_printf(text, " is unfinished: no task is done yet.");
    else
        fewcast_text_printf(
            text, " is unfinished: %s of %s tasks are done (%.0f %%), after %s in %u run%s.",
            fewcast_amount_count(last->tasks_done).text, fewcast_amount_count(last->tasks).text,
            percent(last->tasks_done, last->tasks),
            fewcast_amount_time(last->usage.wall_seconds).text, last->usage.runs,
            last->usage.runs == 1 ? "" : "s");
    fewcast_text_printf(text, state.running ? " It is running now."
                                            : " It is not running; the same command resumes it.");
    return text->failed ? fewcast_out_of_memory(err) : FEWCAST_OK;
}
