#include "cli/signals.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

static const struct {
    int number;
    const char *name;
    bool from_terminal;
} SIGNALS[] = {{SIGUSR1, "SIGUSR1", false},
               {SIGTERM, "SIGTERM", false},
               {SIGHUP, "SIGHUP", true},
               {SIGINT, "SIGINT", true}};

static volatile sig_atomic_t caught; /* global, because a handler gets no context */

static void note_signal(int number) {
    caught = number;
}

void fewcast_signals_catch(void) {
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++) {
        struct sigaction old;
        (void)sigaction(SIGNALS[i].number, NULL, &old);
        /* nohup and a shell's background jobs ignore these on purpose. */
        if (SIGNALS[i].from_terminal && old.sa_handler == SIG_IGN) continue;
        /* Slurm may send SIGTERM twice, so only a second SIGINT kills. */
        struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
        if (SIGNALS[i].number == SIGINT) action.sa_flags |= (int)SA_RESETHAND;
        (void)sigemptyset(&action.sa_mask);
        (void)sigaction(SIGNALS[i].number, &action, NULL);
    }
}

const char *fewcast_signal_caught(void) {
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++)
        if (caught == SIGNALS[i].number) return SIGNALS[i].name;
    return NULL;
}
