#include "sherpa/signals.h"

#include <signal.h>

static sigset_t interruptions(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&signals, SIGHUP);
    return signals;
}

void signals_hold(void)
{
    sigset_t signals = interruptions();
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

bool signals_wait(double seconds)
{
    sigset_t signals = interruptions();
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    return sigtimedwait(&signals, NULL, &time) > 0;
}

bool signals_sleep(double seconds, GError **error)
{
    return !signals_wait(seconds) || fail(error, FAULT_CANCELLED, "interrupted");
}
