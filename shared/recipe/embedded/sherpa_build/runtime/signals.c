/*
 * Shares signals between the engine and the library.
 *
 * For each signal that both may want, the kernel knows one handler, which passes it on:
 *
 * - A request, such as SIGTERM, is the library's if this process or a child of it sent it.
 * - A fault is the sanitizer's. Libraries guard pages and probe for instructions, so their handler
 *   sees such a fault first; it is reported all the same if that ends the process or mends nothing.
 * - The engine's clock moves to a signal of its own, which leaves alarm() to the library.
 */
#include "runtime.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CLOCK_SIGNAL (SIGRTMAX - 3)
#define TICK_SIGNAL (SIGRTMAX - 4)
#define MAX_RETRIES 100000

typedef void Handler(int number);
typedef void TimerHandler(int number, siginfo_t *info, void *context);
typedef enum {
    UNSHARED,
    REQUEST,
    FAULT
} Sharing;

static const Sharing sharing[NSIG] = {
    [SIGALRM] = REQUEST, [SIGHUP] = REQUEST,  [SIGINT] = REQUEST,  [SIGPIPE] = REQUEST,
    [SIGQUIT] = REQUEST, [SIGTERM] = REQUEST, [SIGUSR1] = REQUEST, [SIGUSR2] = REQUEST,
    [SIGXFSZ] = REQUEST, [SIGABRT] = FAULT,   [SIGBUS] = FAULT,    [SIGFPE] = FAULT,
    [SIGILL] = FAULT,    [SIGSEGV] = FAULT,   [SIGTRAP] = FAULT,
};

static struct sigaction of_engine[NSIG], of_library[NSIG];
static bool is_shared[NSIG];
static volatile bool has_progressed, has_masked;
static pthread_t main_thread;

/* The latest fault that the library's handler was given. */
static _Thread_local struct {
    bool is_open;
    int retries;
    siginfo_t info;
    ucontext_t context;
} fault;

int real_sigaction(int number, const struct sigaction *action,
                   struct sigaction *old) __asm__("__real_sigaction");
int real_pthread_sigmask(int how, const sigset_t *set,
                         sigset_t *old) __asm__("__real_pthread_sigmask");

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void call_handler(const struct sigaction *action, int number, siginfo_t *info, void *context)
{
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(number, info, context);
    else
        action->sa_handler(number);
}

static void give_to_engine(int number, siginfo_t *info, void *context)
{
    fault.is_open = false;
    if (has_handler(&of_engine[number])) {
        call_handler(&of_engine[number], number, info, context);
    } else if (of_engine[number].sa_handler == SIG_DFL) {
        real_sigaction(number, &of_engine[number], NULL);
        (void)raise(number);
    }
}

static void give_to_library(int number, siginfo_t *info, void *context)
{
    struct sigaction action = of_library[number];
    if (!has_handler(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        of_library[number].sa_handler = SIG_DFL;
    call_handler(&action, number, info, context);
}

static bool is_from_library(int number, const siginfo_t *info)
{
    /* The kernel sends the others for a terminal. */
    if (info->si_code == SI_KERNEL)
        return number == SIGALRM;
    siginfo_t child;
    return info->si_code == SI_TIMER || info->si_pid == getpid() ||
           waitid(P_PID, (id_t)info->si_pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void on_request(int number, siginfo_t *info, void *context)
{
    int kept = errno;
    (is_from_library(number, info) ? give_to_library : give_to_engine)(number, info, context);
    errno = kept;
}

void sherpa_signals_report_fault(void)
{
    if (fault.is_open)
        give_to_engine(fault.info.si_signo, &fault.info, &fault.context);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    sherpa_survival_on_fault();
    /* The handler has raised the signal again, or aborted. */
    if (info->si_code <= 0)
        sherpa_signals_report_fault();
    bool may_be_meant = number == SIGSEGV ? info->si_code == SEGV_ACCERR : number != SIGABRT;
    fault.retries = info->si_addr == fault.info.si_addr ? fault.retries : 0;
    if (!may_be_meant || !has_handler(&of_library[number]) || fault.retries > MAX_RETRIES) {
        sherpa_faults_on_signal(number, info->si_addr);
        give_to_engine(number, info, context);
        return;
    }
    fault.info = *info;
    fault.context = *(ucontext_t *)context;
    fault.is_open = true;
    give_to_library(number, info, context);
    fault.is_open = false;
    fault.retries += info->si_code > 0 && number != SIGTRAP;
}

static void on_clock(int number, siginfo_t *info, void *context)
{
    if (!pthread_equal(pthread_self(), main_thread))
        pthread_kill(main_thread, number);
    else if (has_progressed)
        has_progressed = false;
    else if (!sherpa_survival_is_busy()) {
        /* If the engine ends the process, that is no exit of the library's. */
        bool was_armed = sherpa_survival_arm(false);
        give_to_engine(SIGALRM, info, context);
        sherpa_survival_arm(was_armed);
    }
}

static void on_tick(__attribute__((unused)) int number, siginfo_t *info, void *context)
{
    int kept = errno;
    if (sherpa_survival_on_tick())
        give_to_engine(SIGALRM, info, context);
    errno = kept;
}

static void share(int number)
{
    const struct sigaction *library = &of_library[number];
    bool interrupts = has_handler(library) && !(library->sa_flags & SA_RESTART);
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | (interrupts ? 0 : SA_RESTART)};
    action.sa_sigaction = sharing[number] == FAULT ? on_fault : on_request;
    /* A handler may leave by longjmp, and a blocked fault kills with no report. */
    action.sa_flags |= sharing[number] == FAULT ? SA_NODEFER : library->sa_flags & SA_NODEFER;
    real_sigaction(number, &action, is_shared[number] ? NULL : &of_engine[number]);
    is_shared[number] = true;
}

WRAPPER(int, sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
    bool is_library = sherpa_phase != PHASE_SANITIZER && sherpa_phase != PHASE_ENGINE;
    if (!is_library || number <= 0 || number >= NSIG)
        return real_sigaction(number, action, old);
    if (number == CLOCK_SIGNAL || number == TICK_SIGNAL)
        return real_sigaction(number, NULL, old);
    if (sharing[number] == UNSHARED || (sharing[number] == REQUEST && !sherpa_is_fuzzer()))
        return real_sigaction(number, action, old);
    struct sigaction before = of_library[number];
    if (action)
        of_library[number] = *action;
    if (old)
        *old = before;
    /* The engine installs no handler where it finds one. */
    if (action && sherpa_phase != PHASE_SETUP)
        share(number);
    return 0;
}

static Handler *set_handler(int number, Handler *handler, int flags)
{
    struct sigaction old, action = {.sa_flags = flags};
    action.sa_handler = handler;
    return wrap_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

WRAPPER(Handler *, signal, int number, Handler *handler)
{
    return set_handler(number, handler, SA_RESTART);
}

/* What signal() is in strict ISO C. */
WRAPPER(Handler *, __sysv_signal, int number, Handler *handler)
{
    return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

WRAPPER(int, pthread_sigmask, int how, const sigset_t *set, sigset_t *old)
{
    if (!set || how == SIG_UNBLOCK || sherpa_phase == PHASE_SANITIZER)
        return real_pthread_sigmask(how, set, old);
    sigset_t allowed = *set;
    for (int number = 1; number < NSIG; number++) {
        if (sharing[number] == FAULT || number == CLOCK_SIGNAL)
            sigdelset(&allowed, number);
    }
    has_masked = true;
    return real_pthread_sigmask(how, &allowed, old);
}

WRAPPER(int, sigprocmask, int how, const sigset_t *set, sigset_t *old)
{
    int error = wrap_pthread_sigmask(how, set, old);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

static bool start_timer(clockid_t clock, int number, TimerHandler *handler, struct timespec period)
{
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    action.sa_sigaction = handler;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    timer_t timer = NULL;
    real_sigaction(number, &action, NULL);
    return timer_create(clock, &event, &timer) == 0 &&
           timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0;
}

/* The engine has set its timer last, so that is the one which runs. */
static void move_clock(void)
{
    struct itimerval timer;
    if (getitimer(ITIMER_REAL, &timer) != 0 || !timerisset(&timer.it_value))
        return;
    struct timeval given = timerisset(&timer.it_interval) ? timer.it_interval : timer.it_value;
    struct timespec period = {given.tv_sec, given.tv_usec * 1000};
    if (start_timer(CLOCK_MONOTONIC, CLOCK_SIGNAL, on_clock, period))
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

void sherpa_signals_start(void)
{
    main_thread = pthread_self();
    for (int number = 1; number < NSIG; number++) {
        if (sharing[number] == REQUEST || has_handler(&of_library[number]))
            share(number);
    }
    move_clock();
}

void sherpa_signals_watch(sigset_t *mask)
{
    for (int number = 1; number < NSIG; number++) {
        if (sharing[number] == FAULT)
            share(number);
    }
    /* A clock of CPU time interrupts no sleep. */
    start_timer(CLOCK_THREAD_CPUTIME_ID, TICK_SIGNAL, on_tick,
                (struct timespec){0, 1000000000 / TICKS_A_SEC});
    real_pthread_sigmask(SIG_BLOCK, NULL, mask);
}

void sherpa_signals_after_jump(const sigset_t *mask)
{
    real_pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void sherpa_signals_note_progress(void)
{
    has_progressed = true;
}

void sherpa_signals_after_input(void)
{
    fault.is_open = false;
    fault.retries = 0;
    if (!has_masked)
        return;
    has_masked = false;
    /* These stop the engine. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGUSR1);
    real_pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
}

/* A child has no engine. */
void sherpa_signals_in_child(void)
{
    static bool is_done;
    for (int number = 1; number < NSIG && !is_done; number++) {
        if (sharing[number] == REQUEST)
            real_sigaction(number, &of_library[number], NULL);
    }
    is_done = true;
}
