#include "cli/progress.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/amounts.h"
#include "cli/console.h"
#include "mpi/launcher.h"
#include "sweep/blocks.h"

enum { WIDEST_BAR = 40, NARROWEST_BAR = 8, LINE = 160 };

static const double REDRAW_SECONDS = 0.1;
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

void fewcast_progress_start(fewcast_progress *progress, const fewcast_checkpoint *checkpoint) {
    const fewcast_plan *plan = checkpoint->plan;
    *progress = (fewcast_progress){.checkpoint = checkpoint,
                                   .columns = terminal_columns(),
                                   .started = fewcast_seconds(),
                                   .tasks_before = checkpoint->tasks_done,
                                   .seconds_before = checkpoint->seconds_done,
                                   .seconds_in_all = fewcast_plan_seconds(plan)};
    progress->due = progress->started + (progress->columns ? 0 : FIRST_LINE_SECONDS);
    char resumed[64] = "";
    if (checkpoint->tasks_done > 0)
        (void)snprintf(resumed, sizeof resumed, "; resuming with %s done",
                       fewcast_amount_count(checkpoint->tasks_done).text);
    fewcast_print_note("%s task%s on %u rank%s%s", fewcast_amount_count(plan->task_count).text,
                       plan->task_count == 1 ? "" : "s", checkpoint->ranks,
                       checkpoint->ranks == 1 ? "" : "s", resumed);
}

/* Tasks differ in cost, so the time left scales the plan's model by the pace so far. */
static int describe(const fewcast_progress *progress, double elapsed, char line[LINE]) {
    const fewcast_checkpoint *checkpoint = progress->checkpoint;
    uint64_t tasks = checkpoint->plan->task_count;
    int length = snprintf(line, LINE, "%.0f %% of %s tasks", percent(checkpoint->tasks_done, tasks),
                          fewcast_amount_count(tasks).text);
    double modelled = checkpoint->seconds_done - progress->seconds_before;
    if (!(modelled > 0)) return length;
    double rate = (double)(checkpoint->tasks_done - progress->tasks_before) / elapsed;
    double left = fmax(0, progress->seconds_in_all - checkpoint->seconds_done) * elapsed / modelled;
    fewcast_amount pace = fewcast_amount_count((uint64_t)rate);
    if (rate < 10) (void)snprintf(pace.text, sizeof pace.text, "%.2g", rate);
    return length + snprintf(line + length, (size_t)(LINE - length), ", %s a second, %s left",
                             pace.text, fewcast_amount_time(left).text);
}

static void draw_bar(fewcast_progress *progress, const char *line, int length) {
    const fewcast_checkpoint *checkpoint = progress->checkpoint;
    /* The words get a fixed share, so that the bar keeps its width as they change. */
    int width = progress->columns - 4 - (length > 60 ? length : 60);
    if (width > WIDEST_BAR) width = WIDEST_BAR;
    progress->drawn = true;
    if (width < NARROWEST_BAR) {
        (void)fprintf(stderr, "\r%.*s\033[K", progress->columns - 1, line);
        return;
    }
    char bar[WIDEST_BAR];
    double filled = width * percent(checkpoint->tasks_done, checkpoint->plan->task_count) / 100;
    for (int i = 0; i < width; i++)
        bar[i] = i + 1 <= filled ? '#' : '-';
    (void)fprintf(stderr, "\r[%.*s] %s\033[K", width, bar, line);
}

void fewcast_progress_update(fewcast_progress *progress) {
    if (!progress->checkpoint) return;
    double now = fewcast_seconds();
    if (now < progress->due) return;
    double elapsed = now - progress->started;
    char line[LINE];
    int length = describe(progress, elapsed, line);
    if (progress->columns)
        draw_bar(progress, line, length);
    else
        fewcast_print_note("%s", line);
    progress->due = now + (progress->columns ? REDRAW_SECONDS : fmin(elapsed, RAREST_LINE_SECONDS));
}

void fewcast_progress_end(fewcast_progress *progress) {
    if (progress->drawn) (void)fputs("\r\033[K", stderr);
    progress->drawn = false;
}

fewcast_status fewcast_describe_unfinished(const char *output, fewcast_text *text,
                                           fewcast_error *err) {
    fewcast_journal_state state;
    fewcast_status status = fewcast_journal_peek(output, &state, err);
    if (status != FEWCAST_OK || !state.exists) return status;
    const fewcast_journal_entry *last = &state.last;
    fewcast_text_printf(text, "The sweep to ");
    fewcast_append_printable(text, output, 0);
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
