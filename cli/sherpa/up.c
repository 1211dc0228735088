/* sherpa up: Kafka, PostgreSQL and the five services on loopback, supervised until a signal. */
#include "base/clock.h"
#include "bus/bus.h"
#include "sherpa/kafka.h"
#include "sherpa/local.h"
#include "sherpa/overwrite.h"
#include "sherpa/port.h"
#include "sherpa/signals.h"
#include "sherpa/stack.h"
#include "store/interrupted.h"

#include <stdio.h>

#define DEFAULT_STATE ".sherpa-up" /* in the output folder */
#define START_PATIENCE_SEC 120.0
#define START_POLL_SEC 0.02
#define TEND_SEC 0.1

typedef struct {
    Config *config;
    char *state;
    int port;
    int kafka_port;
    gboolean allow_local;
    bool owns_kafka;
    bool owns_database;
    Stack *stack;
} Up;

static void up_clear(Up *up)
{
    g_clear_pointer(&up->stack, stack_close);
    g_free(up->state);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Up, up_clear)

static bool read_options(Up *up, int argc, char **argv, GError **error)
{
    static const Syntax syntax = {
        "", "Runs Sherpa as a service on this machine: Kafka, PostgreSQL and the five services.\n"
            "Given SHERPA_KAFKA_BROKERS or SHERPA_DATABASE_URL, it uses those servers."};
    g_autofree char *state = NULL;
    const GOptionEntry options[] = {
        {"state", 0, 0, G_OPTION_ARG_FILENAME, &state,
         "Keep the servers' data and logs here (" DEFAULT_STATE " in the output folder)", "DIR"},
        {"port", 0, 0, G_OPTION_ARG_INT, &up->port, "The port of the API (8000)", "N"},
        {"kafka-port", 0, 0, G_OPTION_ARG_INT, &up->kafka_port, "The port of Kafka (9092)", "N"},
        {"allow-local", 0, 0, G_OPTION_ARG_NONE, &up->allow_local,
         "Admit local folders and file:// URLs as sources"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    if (!operands)
        return false;
    if (state && !*state)
        return fail(error, FAULT_INVALID, "--state is empty; name a folder");

    Config *config = up->config;
    config_replace(&config->output_dir, g_canonicalize_filename(config->output_dir, NULL));
    up->state = state ? g_canonicalize_filename(state, NULL)
                      : g_build_filename(config->output_dir, DEFAULT_STATE, NULL);
    up->owns_kafka = !*config->kafka_brokers;
    up->owns_database = !*config->database_url;
    if (up->owns_kafka) {
        config_replace(&config->kafka_brokers, g_strdup_printf("127.0.0.1:%d", up->kafka_port));
        config_replace(&config->kafka_config, g_strdup(""));
    }
    return true;
}

static bool check_ports(const Up *up, GError **error)
{
    if (up->owns_kafka && up->port == up->kafka_port)
        return fail(error, FAULT_INVALID, "--port and --kafka-port are both %d; change one",
                    up->port);
    return port_check_free(up->port, "--port", error) &&
           (!up->owns_kafka || port_check_free(up->kafka_port, "--kafka-port", error));
}

static bool start_servers(Up *up, GError **error)
{
    g_auto(KafkaProgram) kafka = {0};
    if (!overwrite_check_servers(up->state, error) ||
        (up->owns_kafka && !kafka_install(&kafka, error)) ||
        !(up->stack = stack_open(up->state, up->config, error)))
        return false;
    return !up->owns_kafka || stack_start_kafka(up->stack, &kafka, up->kafka_port, error);
}

/* No service has started yet, so whatever job is unfinished was interrupted, or is another's. */
static bool settle_interrupted_jobs(const Up *up, GError **error)
{
    Store *store = stack_store(up->stack);
    bool deserted = true;
    if (!up->owns_database && !interrupted_is_deserted(store, &deserted, error))
        return false;
    return !deserted || (interrupted_suspend(store, error) &&
                         (!up->config->auto_resume || interrupted_resume(store, error)));
}

static bool supervise(void *stack, GError **error)
{
    return signals_sleep(0, error) && stack_tend(stack, error);
}

static bool create_topics(const Up *up, GError **error)
{
    /* A Kafka that is running already gets one try. */
    double deadline = clock_monotonic() + (up->owns_kafka ? START_PATIENCE_SEC : 0);
    do {
        g_autoptr(GError) cause = NULL;
        if (bus_create_topics(up->config, (Waiter){supervise, up->stack}, &cause))
            return true;
        if (!fault_is(cause, FAULT_UNAVAILABLE))
            return fail_with(error, &cause);
        if (clock_monotonic() > deadline)
            return fail(error, FAULT_INVALID, "%s. %s", cause->message,
                        up->owns_kafka ? "See kafka.log in the state folder."
                                       : "Check SHERPA_KAFKA_BROKERS and SHERPA_KAFKA_CONFIG.");
    } while (signals_sleep(TEND_SEC, error));
    return false;
}

static bool start_services(const Up *up, GError **error)
{
    const Config *config = up->config;
    g_autofree char *listen = g_strdup_printf("127.0.0.1:%d", up->port);
    g_autoptr(Json) settings = json_object();
    json_set_text(settings, "SHERPA_OUTPUT_DIR", config->output_dir);
    json_set_text(settings, "SHERPA_SANDBOX", config->sandbox);
    json_set_text(settings, "SHERPA_KAFKA_BROKERS", config->kafka_brokers);
    json_set_text(settings, "SHERPA_KAFKA_CONFIG", config->kafka_config);
    json_set_text(settings, "SHERPA_LISTEN", listen);
    if (up->allow_local)
        json_set_text(settings, "SHERPA_ALLOW_LOCAL", "1");
    if (!stack_start_services(up->stack, settings, error))
        return false;

    double deadline = clock_monotonic() + START_PATIENCE_SEC;
    while (!port_is_ready(up->port)) {
        if (!signals_sleep(START_POLL_SEC, error) || !stack_tend(up->stack, error))
            return false;
        if (clock_monotonic() > deadline)
            return fail(error, FAULT_SYSTEM, "the API does not get ready. See %s/services.log.",
                        up->state);
    }
    return true;
}

static void announce(const Up *up)
{
    printf("Sherpa is ready. Ctrl-C stops it.\n"
           "  API     http://127.0.0.1:%d (open it in a browser for the console)\n"
           "  Kafka   %s\n"
           "  Output  %s\n"
           "  State   %s\n",
           up->port, up->config->kafka_brokers, up->config->output_dir, up->state);
    (void)fflush(stdout);
}

static bool start(Up *up, GError **error)
{
    return check_ports(up, error) && local_check_setup(up->config, NULL, error) &&
           start_servers(up, error) && create_topics(up, error) &&
           settle_interrupted_jobs(up, error) && start_services(up, error);
}

ExitStatus command_up(int argc, char **argv, Config *config, GError **error)
{
    g_auto(Up) up = {config, .port = 8000, .kafka_port = 9092};
    signals_hold();
    if (read_options(&up, argc, argv, error) && start(&up, error)) {
        announce(&up);
        stack_report_deaths(up.stack);
        while (signals_sleep(TEND_SEC, error) && stack_tend(up.stack, error))
            continue;
    }
    if (!fault_is(*error, FAULT_CANCELLED))
        return EXIT_USAGE;
    g_clear_error(error); /* a signal is how a service is meant to end */
    return EXIT_NO_BUG;
}
