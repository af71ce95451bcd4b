/* The signals that ask a run to save its work and stop. */
#ifndef FEWCAST_CLI_SIGNALS_H
#define FEWCAST_CLI_SIGNALS_H

/* Catches SIGUSR1, SIGTERM, SIGHUP and SIGINT from now on. A second SIGINT kills. */
void fewcast_signals_catch(void);
/* The name of the signal that came, or NULL. */
const char *fewcast_signal_caught(void);

#endif
