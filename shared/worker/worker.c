/*
 * Three threads run for a worker's whole life, and one more for each step:
 *
 *   claimer    takes a ready step whenever a slot is free, and starts its thread
 *   heartbeat  renews the leases, and brings back cancellations
 *   main       takes signals, and stops any step whose lease may have run out
 *
 * The main thread never calls the database, so it acts even while the others hang in it.
 */
#include "worker/worker.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "bus/bus.h"
#include "store/installation.h"
#include "store/lookout.h"
#include "worker/attempt.h"

#include <unistd.h>

#define RENEWALS_PER_LEASE 5
#define WATCH_SEC 0.25
/* In case the lookout is frozen. */
#define POLL_SEC 2.0
#define PROBE_THREADS 4

typedef struct {
    Service *service;
    NodeFunction *const *functions;
    WorkerCheck *check;
    Json *nodes; /* the names of those that this process serves */
    char *name;
    Lookout *lookout;
    GAsyncQueue *drained; /* gets an item when the last step has ended */

    GMutex lock; /* guards `running`; whoever uses an attempt outside it holds a reference */
    GCond emptied;
    GPtrArray *running;
} Worker;

typedef struct {
    Attempt attempt;
    Worker *worker;
} Slot;

static void slot_clear(void *slot)
{
    claim_free(((Slot *)slot)->attempt.claim);
}

static void slot_release(void *slot)
{
    g_atomic_rc_box_release_full(slot, slot_clear);
}

static GPtrArray *running_slots(Worker *worker)
{
    GPtrArray *slots = g_ptr_array_new_with_free_func(slot_release);
    WITH_LOCK(&worker->lock);
    for (guint i = 0; i < worker->running->len; i++)
        g_ptr_array_add(slots, g_atomic_rc_box_acquire(worker->running->pdata[i]));
    return slots;
}

static void *run_slot(void *context)
{
    Slot *slot = context;
    Worker *worker = slot->worker;
    attempt_run(&slot->attempt);

    WITH_LOCK(&worker->lock);
    /* With a slot to spare, the claimer has taken all that was ready, and waits for more. */
    if ((int)worker->running->len == worker->service->config->slots ||
        slot->attempt.claim->node == NODE_OBSERVE)
        lookout_wake(worker->lookout);
    g_ptr_array_remove_fast(worker->running, slot);
    metrics_set(worker->service->metrics, METRIC_STEPS_RUNNING, "", worker->running->len);
    g_cond_signal(&worker->emptied);
    return NULL;
}

static void start_slot(Worker *worker, Claim *claim, double claimed_at)
{
    Slot *slot = g_atomic_rc_box_new0(Slot);
    slot->worker = worker;
    slot->attempt.service = worker->service;
    slot->attempt.claim = claim;
    slot->attempt.node = worker->functions[claim->node];
    slot->attempt.check = worker->check;
    slot->attempt.renewed_at = claimed_at;

    WITH_LOCK(&worker->lock);
    g_ptr_array_add(worker->running, slot);
    metrics_set(worker->service->metrics, METRIC_STEPS_RUNNING, "", worker->running->len);
    g_thread_unref(g_thread_new(node_name(claim->node), run_slot, slot));
}

static bool can_claim(Worker *worker)
{
    WITH_LOCK(&worker->lock);
    return (int)worker->running->len < worker->service->config->slots &&
           !stop_requested(&worker->service->stop);
}

/* Each node has a queue of its own. They are served in rotation, so that none starves another. */
static void send_to_back(Json *rotation, Node node)
{
    Json *name = json_first(rotation);
    while (!g_str_equal(json_text(name), node_name(node)))
        name = name->next;
    json_append(rotation, json_detach(rotation, name));
}

/* A recording takes long and can wait, so recordings leave one slot to the builds. */
static Json *claimable_nodes(Worker *worker, const Json *rotation)
{
    g_autoptr(GPtrArray) slots = running_slots(worker);
    int observing = 0;
    for (guint i = 0; i < slots->len; i++)
        observing += ((Slot *)slots->pdata[i])->attempt.claim->node == NODE_OBSERVE;
    bool may_observe =
        json_length(rotation) == 1 || observing < MAX(worker->service->config->slots - 1, 1);
    Json *nodes = json_array();
    json_each (name, rotation) {
        if (may_observe || !g_str_equal(json_text(name), node_name(NODE_OBSERVE)))
            json_append(nodes, json_copy(name));
    }
    return nodes;
}

static bool claim_all_that_fit(Worker *worker, Json *rotation, bool *has_claimed, GError **error)
{
    while (can_claim(worker)) {
        if (worker->check && !worker->check(worker->service->config, error))
            return false;
        Claim *claim = NULL;
        double asked_at = clock_monotonic();
        g_autoptr(Json) nodes = claimable_nodes(worker, rotation);
        if (!steps_claim(worker->service->store, nodes, worker->name, &claim, error))
            return false;
        if (!claim)
            break;
        *has_claimed = true;
        send_to_back(rotation, claim->node);
        start_slot(worker, claim, asked_at);
    }
    return true;
}

static void *run_claimer(void *context)
{
    Worker *worker = context;
    const Stop *stop = &worker->service->stop;
    Trouble trouble = {0};
    g_autoptr(Json) rotation = json_copy(worker->nodes);
    while (!stop_requested(stop)) {
        g_autoptr(GError) error = NULL;
        bool has_claimed = false;
        bool is_fit = claim_all_that_fit(worker, rotation, &has_claimed, &error);
        log_trouble(&trouble, "claiming steps", error);
        g_autoptr(Json) nodes =
            is_fit && can_claim(worker) ? claimable_nodes(worker, worker->nodes) : json_array();
        lookout_wait(worker->lookout, nodes, has_claimed, is_fit ? POLL_SEC : WATCH_SEC);
    }
    lookout_disconnect(worker->lookout);
    return NULL;
}

static void renew(Attempt *attempt, Trouble *trouble)
{
    g_autoptr(GError) error = NULL;
    bool halted = false;
    double asked_at = clock_monotonic();
    if (steps_renew(attempt->service->store, attempt->claim->id, &halted, &error))
        attempt->renewed_at = asked_at;
    bool lost = fault_is(error, FAULT_CANCELLED);
    log_trouble(trouble, "renewing leases", lost ? NULL : error);
    if (halted)
        attempt->halted = true;
    if (halted || lost)
        stop_request(&attempt->stop);
}

/* A busy worker does not listen, so it asks. */
static bool has_bad_news(const Worker *worker, const GPtrArray *slots)
{
    g_autofree AttemptId *ids = g_new(AttemptId, slots->len);
    int count = 0;
    for (guint i = 0; i < slots->len; i++) {
        const Attempt *attempt = &((Slot *)slots->pdata[i])->attempt;
        if (!stop_requested(&attempt->stop) && attempt->renewed_at < clock_monotonic() - WATCH_SEC)
            ids[count++] = attempt->claim->id;
    }
    return count > 0 && steps_any_should_stop(worker->service->store, ids, count);
}

static void *run_heartbeat(void *context)
{
    Worker *worker = context;
    Trouble trouble = {0};
    double period = (double)worker->service->config->lease_sec / RENEWALS_PER_LEASE;
    double due_at = 0;
    do {
        g_autoptr(GPtrArray) slots = running_slots(worker);
        if (clock_monotonic() < due_at && !has_bad_news(worker, slots))
            continue;
        due_at = clock_monotonic() + period;
        for (guint i = 0; i < slots->len; i++)
            renew(&((Slot *)slots->pdata[i])->attempt, &trouble);
        installation_list_worker(worker->service->store, worker->name, worker->nodes);
    } while (!g_async_queue_timeout_pop(worker->drained, MIN(period, WATCH_SEC) * G_USEC_PER_SEC));
    return NULL;
}

static void stop_steps_not_renewed_since(Worker *worker, double time)
{
    WITH_LOCK(&worker->lock);
    for (guint i = 0; i < worker->running->len; i++) {
        Attempt *attempt = &((Slot *)worker->running->pdata[i])->attempt;
        if (attempt->renewed_at < time)
            stop_request(&attempt->stop);
    }
}

static void await_empty_slots(Worker *worker)
{
    WITH_LOCK(&worker->lock);
    while (worker->running->len > 0)
        g_cond_wait(&worker->emptied, &worker->lock);
}

static void work(Worker *worker)
{
    Service *service = worker->service;
    g_autoptr(Lookout) lookout = worker->lookout = lookout_new(service->store);
    g_autoptr(GAsyncQueue) drained = worker->drained = g_async_queue_new();
    g_autoptr(GPtrArray) running = worker->running = g_ptr_array_new_with_free_func(slot_release);
    GThread *claimer = g_thread_new("claimer", run_claimer, worker);
    GThread *heartbeat = g_thread_new("heartbeat", run_heartbeat, worker);
    metrics_set(service->metrics, METRIC_SLOTS, "", service->config->slots);
    metrics_set(service->metrics, METRIC_STEPS_RUNNING, "", 0);
    service->ready = true;
    log_info("ready");

    while (service_wait(service, WATCH_SEC))
        stop_steps_not_renewed_since(worker, clock_monotonic() - service->config->lease_sec);

    lookout_wake(lookout);
    g_thread_join(claimer);
    stop_steps_not_renewed_since(worker, G_MAXDOUBLE);
    await_empty_slots(worker);
    g_async_queue_push(drained, worker);
    g_thread_join(heartbeat);
    log_info("stopped");
}

static Json *choose_nodes(const NodeTable functions, const char *wanted, GError **error)
{
    g_autoptr(Json) all = json_array();
    for (Node node = 0; node < NODE_COUNT; node++) {
        if (functions[node])
            json_append(all, json_string(node_name(node)));
    }
    if (!wanted)
        return g_steal_pointer(&all);

    g_autoptr(Json) chosen = json_array();
    g_auto(GStrv) known = json_to_strv(all);
    g_auto(GStrv) names = g_strsplit(*wanted ? wanted : " ", ",", 0);
    for (char **name = names; *name; name++) {
        int index = text_index((const char *const *)known, g_strstrip(*name));
        if (index < 0) {
            g_autofree char *list = g_strjoinv(", ", known);
            fail(error, FAULT_INVALID, "--nodes names \"%s\", but this service has only %s", *name,
                 list);
            return NULL;
        }
        if (!json_has_text(chosen, known[index]))
            json_append(chosen, json_string(known[index]));
    }
    return g_steal_pointer(&chosen);
}

static void create_output_folder(const Config *config)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Folder) output = folder_create(config->output_dir, &error);
    if (!output)
        log_warn("%s", error->message);
}

static bool serve(const NodeTable functions, WorkerCheck *check, const char *wanted, GError **error)
{
    g_autoptr(Json) nodes = choose_nodes(functions, wanted, error);
    g_autoptr(Service) service = nodes ? service_open(error) : NULL;
    HttpHandler probes = {service_answer_probe, .context = service, .threads = PROBE_THREADS};
    if (!service || !service_listen(service, "127.0.0.1:0", probes, error) ||
        !service_await_database(service, error))
        return false;
    g_autoptr(Bus) bus = bus_open(service->store, error);
    if (!bus || !bus_serve_nodes(bus, nodes, error))
        return false;

    create_output_folder(service->config);
    g_autofree char *name = g_strdup_printf("%s/%d", g_get_host_name(), getpid());
    work(&(Worker){service, functions, check, nodes, name});
    return true;
}

int worker_main(const char *service, const NodeTable nodes, WorkerCheck *check_or_null, int argc,
                char **argv)
{
    g_autofree char *wanted = NULL;
    const GOptionEntry entries[] = {
        {"nodes", 0, 0, G_OPTION_ARG_STRING, &wanted, "Run only these nodes", "A,B"},
        {0},
    };
    g_autofree char *summary = g_strdup_printf("Runs the steps of Sherpa's %s.", service);
    service_parse_options(summary, entries, argc, argv);

    g_autoptr(GError) error = NULL;
    return service_exit_status(serve(nodes, check_or_null, wanted, &error) ? NULL : error);
}
