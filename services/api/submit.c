#include "api/submit.h"

#include "base/text.h"
#include "request/request.h"
#include "request/settings.h"
#include "store/installation.h"
#include "store/tasks.h"

#include <math.h>
#include <string.h>

#define KEY_VALID_SEC (24 * 3600)

bool submit_was_refused(const GError *error)
{
    Fault fault = fault_of(error);
    return fault == FAULT_INVALID || fault == FAULT_TOO_LARGE || fault == FAULT_QUEUE_FULL ||
           fault == FAULT_CONFLICT;
}

static Json *read_body(const Delivery *delivery, GError **error)
{
    if (delivery->size > SUBMIT_MAX_BYTES)
        fail(error, FAULT_TOO_LARGE, "the body is larger than %d bytes", SUBMIT_MAX_BYTES);
    else if (delivery->key && (strlen(delivery->key) > SUBMIT_MAX_KEY_BYTES ||
                               !g_utf8_validate(delivery->key, -1, NULL)))
        fail(error, FAULT_INVALID, "the key must be UTF-8 text of at most %d bytes",
             SUBMIT_MAX_KEY_BYTES);
    else
        return json_parse(delivery->body, (gssize)delivery->size, error);
    return NULL;
}

static char *admit(Store *store, const Json *body, const char *key, const Receipt *receipts,
                   GError **error)
{
    g_autoptr(Json) saved = installation_settings(store, error);
    if (!saved)
        return NULL;
    g_autoptr(Json) settings = settings_in_effect(store_config(store), saved);
    g_autoptr(Submission) submission = request_read(body, settings, store_config(store), error);
    if (!submission)
        return NULL;
    g_autofree char *id = text_random_id();
    return tasks_admit(store, &(NewTask){id, key, submission->request, submission->jobs}, receipts,
                       error);
}

char *submit_task(Store *store, const Delivery *delivery, GError **error)
{
    g_autoptr(Json) body = read_body(delivery, error);
    if (!body)
        return NULL;
    /* Of what it says, however it is laid out. */
    g_autofree char *plain = json_print(body);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, plain, -1);

    /* On the bus a key also chooses the partition, so one key with a new body is a new task. */
    const char *key = delivery->key && *delivery->key ? delivery->key : NULL;
    g_autofree char *by_key = delivery->record ? g_strconcat("bus ", digest, " ", key, NULL)
                                               : g_strconcat("http ", key, NULL);
    g_autofree char *by_record = g_strconcat("record ", digest, " ", delivery->record, NULL);
    Receipt receipts[3] = {0};
    Receipt *receipt = receipts;
    if (delivery->record)
        *receipt++ = (Receipt){by_record, digest, INFINITY};
    if (key)
        *receipt = (Receipt){by_key, digest, KEY_VALID_SEC};

    /* A repeat is answered as before, even if the request would be refused by now. */
    char *id = NULL;
    if (!tasks_recall(store, receipts, &id, error) || id)
        return id;
    return admit(store, body, key, receipts, error);
}

char *submit_job(Store *store, const Json *job, const char *key, GError **error)
{
    g_autoptr(Json) request = json_object();
    json_append(json_ensure_array(request, "jobs"), json_copy(job));
    g_autofree char *body = json_print(request);
    return submit_task(store, &(Delivery){body, strlen(body), key}, error);
}
