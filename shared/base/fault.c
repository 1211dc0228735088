#include "base/fault.h"

#include <errno.h>

#define NO_DAEMON \
    "docker_daemon_unavailable", "Start the Docker daemon or correct DOCKER_HOST, and try again."

static const struct {
    const char *name;
    /* Only faults of the machine have usual advice; the others carry theirs in the message. */
    const char *advice;
} faults[FAULT_COUNT] = {
    [FAULT_INVALID] = {"invalid_request"},
    [FAULT_TOO_LARGE] = {"too_large"},
    [FAULT_QUEUE_FULL] = {"queue_full"},
    [FAULT_CONFLICT] = {"conflict"},
    [FAULT_NOT_FOUND] = {"not_found"},
    [FAULT_SYSTEM] = {"system_error"},
    [FAULT_CANCELLED] = {"cancelled"},
    [FAULT_OUT_OF_TIME] = {"workflow_time_budget_exceeded"},
    [FAULT_UNAVAILABLE] = {"service_unavailable"},
    [FAULT_DATABASE] = {"database_error"},
    [FAULT_SOURCE] = {"source_unusable"},
    [FAULT_SANDBOX] = {"sandbox_unavailable", "Run `sherpa doctor` to see what is missing."},
    [FAULT_RESOURCE_EXHAUSTED] = {"resource_exhausted",
                                  "Free some disk space or memory, or raise the limit that was "
                                  "reached, and try again."},
    [FAULT_DOCKER_DAEMON] = {NO_DAEMON},
    [FAULT_DOCKER_AWAY] = {NO_DAEMON},
    [FAULT_BUILDKIT] = {"buildkit_unavailable",
                        "Enable the daemon's image builder, or load a runtime image built "
                        "elsewhere."},
    [FAULT_REGISTRY_DNS] = {"registry_dns_resolution_failed",
                            "Check the Docker daemon's DNS servers, or set "
                            "SHERPA_DOCKER_REGISTRY_MIRROR."},
    [FAULT_REGISTRY_TLS] = {"registry_tls_handshake_timeout",
                            "Check the Docker daemon's proxy, or set "
                            "SHERPA_DOCKER_REGISTRY_MIRROR."},
    [FAULT_REGISTRY] = {"registry_or_network_unavailable",
                        "Check the network and the image's name, or load the image into the "
                        "daemon."},
    [FAULT_BUILD_TIMEOUT] = {"build_command_timeout",
                             "Give the job more time, or choose a smaller part of the repository "
                             "with --subdir."},
};

static GQuark fault_domain(void)
{
    return g_quark_from_static_string("sherpa-fault");
}

bool fail(GError **error, Fault fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(fault_domain(), (int)fault, format, arguments));
    va_end(arguments);
    return false;
}

static Fault fault_of_errno(int number)
{
    switch (number) {
    case ENOENT:
        return FAULT_NOT_FOUND;
    case ENOSPC:
    case EDQUOT:
    case ENOMEM:
    case EMFILE:
    case ENFILE:
        return FAULT_RESOURCE_EXHAUSTED;
    default:
        return FAULT_SYSTEM;
    }
}

bool fail_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *operation = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, fault_of_errno(number), "%s: %s", operation, g_strerror(number));
}

bool fail_with(GError **error, GError **cause)
{
    g_propagate_error(error, g_steal_pointer(cause));
    return false;
}

Fault fault_of(const GError *error)
{
    return error->domain == fault_domain() ? (Fault)error->code : FAULT_SYSTEM;
}

bool fault_is(const GError *error, Fault fault)
{
    return error && fault_of(error) == fault;
}

const char *fault_name(Fault fault)
{
    return faults[fault].name;
}

bool fault_is_infrastructure(Fault fault)
{
    return faults[fault].advice != NULL;
}

const char *fault_advice(Fault fault)
{
    return faults[fault].advice;
}

char *fault_explain(const GError *error)
{
    const char *advice = faults[fault_of(error)].advice;
    if (!advice)
        return g_strdup(error->message);
    const char *full_stop = g_str_has_suffix(error->message, ".") ? "" : ".";
    return g_strdup_printf("%s%s %s", error->message, full_stop, advice);
}
