#include "workflow/spec.h"

#include <stddef.h>

typedef enum {
    TYPE_TEXT,
    TYPE_OVERRIDE, /* a text, or NULL */
    TYPE_FLAG,
    TYPE_INT,
    TYPE_SECONDS,
    TYPE_LIST,
} Type;

#define FIELD(name, type) {#name, offsetof(JobSpec, name), type}

static const struct {
    const char *key;
    size_t offset;
    Type type;
} fields[] = {
    FIELD(source, TYPE_TEXT),
    FIELD(ref, TYPE_TEXT),
    FIELD(base, TYPE_TEXT),
    FIELD(subdir, TYPE_TEXT),
    FIELD(targets, TYPE_LIST),
    FIELD(harnesses, TYPE_TEXT),
    FIELD(report_only, TYPE_FLAG),
    FIELD(detect, TYPE_TEXT),
    FIELD(max_len, TYPE_INT),
    FIELD(total_sec, TYPE_SECONDS),
    FIELD(round_sec, TYPE_SECONDS),
    FIELD(fuzz_sec, TYPE_SECONDS),
    FIELD(fuzz_runs, TYPE_INT),
    FIELD(fuzz_seed, TYPE_INT),
    FIELD(parallel, TYPE_INT),
    FIELD(image, TYPE_TEXT),
    FIELD(build_images, TYPE_FLAG),
    FIELD(force_build, TYPE_FLAG),
    FIELD(git_mirrors, TYPE_OVERRIDE),
    FIELD(http_proxy, TYPE_OVERRIDE),
    FIELD(https_proxy, TYPE_OVERRIDE),
    FIELD(no_proxy, TYPE_OVERRIDE),
    FIELD(proxy_host, TYPE_OVERRIDE),
    FIELD(oss_fuzz_dir, TYPE_TEXT),
    FIELD(oss_fuzz_url, TYPE_TEXT),
    FIELD(force_clone, TYPE_FLAG),
    FIELD(harness_dir, TYPE_TEXT),
    FIELD(corpus_dir, TYPE_TEXT),
    FIELD(baseline, TYPE_LIST),
    FIELD(suppressions, TYPE_LIST),
    FIELD(fresh, TYPE_FLAG),
    FIELD(earlier, TYPE_LIST),
    FIELD(decided, TYPE_LIST),
    FIELD(model, TYPE_TEXT),
    FIELD(build_java_image, TYPE_FLAG),
    FIELD(force_java_build, TYPE_FLAG),
};

JobSpec spec_view(const Json *stored)
{
    JobSpec spec = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const char *key = fields[i].key;
        void *field = (char *)&spec + fields[i].offset;
        switch (fields[i].type) {
        case TYPE_TEXT:
            *(const char **)field = json_get_text(stored, key);
            break;
        case TYPE_OVERRIDE:
            *(const char **)field = json_get(stored, key) ? json_get_text(stored, key) : NULL;
            break;
        case TYPE_FLAG:
            *(bool *)field = json_get_bool(stored, key);
            break;
        case TYPE_INT:
            *(int *)field = json_get_int(stored, key);
            break;
        case TYPE_SECONDS:
            *(double *)field = json_get_number(stored, key);
            break;
        case TYPE_LIST:
            *(const Json **)field = json_get(stored, key);
            break;
        }
    }
    return spec;
}

void spec_complete(JobSpec *spec, const Json *preferences)
{
    if (!*spec->subdir)
        spec->subdir = json_get_text(json_get(preferences, "build"), "subdir");
    if (g_str_equal(spec->subdir, ".")) /* how a request insists on the root */
        spec->subdir = "";
    if (!json_first(spec->targets))
        spec->targets = json_get(preferences, "targets");
    if (!json_first(spec->suppressions))
        spec->suppressions = json_get(preferences, "suppressions");
}

bool spec_gives_time(const Json *changes)
{
    return json_get(changes, "total_sec") || json_get(changes, "fuzz_sec");
}

void spec_change(Json *stored, const Json *changes, double unlimited_round_sec)
{
    double earlier_sec = json_get_number(stored, "total_sec");
    json_update(stored, changes);
    JobSpec spec = spec_view(stored);
    /* A round with no limit of its own has the job's. */
    if (spec.round_sec == earlier_sec && spec.total_sec != earlier_sec)
        json_set_number(stored, "round_sec",
                        spec.total_sec > 0 ? spec.total_sec : unlimited_round_sec);
    if (spec.fuzz_runs)
        json_set_number(stored, "fuzz_sec", 0);
}

Json *spec_to_json(const JobSpec *spec)
{
    Json *stored = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const char *key = fields[i].key;
        const void *field = (const char *)spec + fields[i].offset;
        switch (fields[i].type) {
        case TYPE_TEXT:
            json_set_text(stored, key, *(const char *const *)field);
            break;
        case TYPE_OVERRIDE:
            if (*(const char *const *)field)
                json_set_text(stored, key, *(const char *const *)field);
            break;
        case TYPE_FLAG:
            json_set_bool(stored, key, *(const bool *)field);
            break;
        case TYPE_INT:
            json_set_number(stored, key, *(const int *)field);
            break;
        case TYPE_SECONDS:
            json_set_number(stored, key, *(const double *)field);
            break;
        case TYPE_LIST:
            json_set(stored, key, json_copy(*(const Json *const *)field));
            break;
        }
    }
    return stored;
}
