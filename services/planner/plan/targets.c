#include "planner/plan/targets.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "planner/language.h"
#include "planner/operations/write.h"
#include "recipe/recipe.h"

#include <string.h>

#define MAX_NAME_BYTES 64

static void free_target(void *item)
{
    Target *target = item;
    g_free(target->fuzzer);
    g_free(target->source);
    g_free(target);
}

GPtrArray *targets_new(void)
{
    return g_ptr_array_new_with_free_func(free_target);
}

void targets_add(GPtrArray *targets, const char *fuzzer, const Sequence *call, const char *source)
{
    Target target = {g_strdup(fuzzer), call, .source = g_strdup(source)};
    g_ptr_array_add(targets, g_memdup2(&target, sizeof target));
}

void targets_add_function(GPtrArray *targets, const char *fuzzer, const ApiFunction *function)
{
    Target target = {g_strdup(fuzzer), .function = function};
    g_ptr_array_add(targets, g_memdup2(&target, sizeof target));
}

void targets_add_operation(GPtrArray *targets, const Operation *operation)
{
    Target target = {g_strdup(OPERATIONS_FUZZER), .operation = operation};
    g_ptr_array_add(targets, g_memdup2(&target, sizeof target));
}

const ApiFunction *target_function(const Target *target)
{
    if (target->operation)
        return target->operation->function;
    return target->call ? target->call->target->function : target->function;
}

/* Letter case is ignored, because the output folder may be copied to where file names ignore it. */
const Target *targets_find_fuzzer(const GPtrArray *targets, const char *name)
{
    for (guint i = 0; i < targets->len; i++) {
        if (g_ascii_strcasecmp(((const Target *)targets->pdata[i])->fuzzer, name) == 0)
            return targets->pdata[i];
    }
    return NULL;
}

static char *plain_name(const char *wish)
{
    GString *name = g_string_new(NULL);
    for (; *wish && name->len < MAX_NAME_BYTES; wish++) {
        if (g_ascii_isalnum(*wish) || (*wish == '-' && name->len))
            g_string_append_c(name, *wish);
        else if (!g_str_has_suffix(name->str, "_"))
            g_string_append_c(name, '_');
    }
    if (!name->len || g_str_equal(name->str, "artifacts"))
        g_string_prepend(name, "fuzz_");
    return g_string_free(name, false);
}

char *targets_free_name(const GPtrArray *targets, const char *wish)
{
    g_autofree char *plain = plain_name(wish);
    char *name = g_strdup(plain);
    for (int number = 2; targets_find_fuzzer(targets, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s_%d", plain, number);
    }
    return name;
}

GPtrArray *targets_by_fuzzer(const GPtrArray *targets)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < targets->len; i++) {
        Target *target = targets->pdata[i];
        GPtrArray *group = g_hash_table_lookup(by_name, target->fuzzer);
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_name, target->fuzzer, group);
        }
        g_ptr_array_add(group, target);
    }
    return groups;
}

static void add_evidence(Json *row, const char *file, int line)
{
    g_autofree char *place = g_strdup_printf("%s:%d", file, line);
    Json *evidence = json_ensure_array(row, "evidence");
    if (!json_has_text(evidence, place))
        json_append(evidence, json_string(place));
}

static void describe_function(Json *row, const Api *api, const ApiFunction *function)
{
    const char *intake = api_find_role(function, ROLE_BYTES)    ? "takes bytes and "
                         : api_find_role(function, ROLE_STRING) ? "takes a string and "
                                                                : "";
    g_autofree char *reason =
        g_strdup_printf("%sreaches code of complexity %d", intake, function->reach);
    json_set_text(row, "proto", function->prototype);
    json_set_text(row, "reason", reason);
    add_evidence(row, function->file, function->line);
    if (function->routine >= 0) {
        const ApiRoutine *definition = api->routines->pdata[function->routine];
        add_evidence(row, definition->file, definition->line);
    }
}

Json *targets_to_json(const GPtrArray *targets, const Api *api)
{
    Json *rows = json_array();
    for (guint i = 0; i < targets->len; i++) {
        const Target *target = targets->pdata[i];
        Json *row = json_append(rows, json_object());
        const ApiFunction *function = target_function(target);
        json_set_text(row, "name", function ? function->name : target->fuzzer);
        json_set_text(row, "api",
                      function ? function->name
                               : traits_of(language_named(api->language))->entry_point);
        json_set_text(row, "lang", *api->language ? api->language : "c");
        json_set_text(row, "build_target", target->fuzzer);
        if (target->operation)
            json_set_text(row, "operation", target->operation->name);
        if (target->call && target->call->slice)
            json_set_text(row, "recorded", target->call->slice->program);
        if (function) {
            describe_function(row, api, function);
        } else {
            json_set_text(row, "source", target->source);
            json_set_text(row, "reason",
                          existing_as_imported(target->source) ? "an imported harness"
                                                               : "the repository's own harness");
        }
    }
    return rows;
}

GPtrArray *targets_find(const Api *api, const char *name)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        if (name_is(function->name, name))
            g_ptr_array_add(found, function);
    }
    return found;
}

const char *targets_nearest(const Api *api, const GPtrArray *others, const char *name)
{
    const char *nearest = NULL;
    size_t least = G_MAXSIZE;
    for (guint i = 0; i < api->functions->len + (others ? others->len : 0); i++) {
        const char *known = i < api->functions->len
                                ? ((const ApiFunction *)api->functions->pdata[i])->name
                                : others->pdata[i - api->functions->len];
        size_t apart =
            MIN(text_distance(name, known), text_distance(name, name_unqualified(known)));
        if (apart < least) {
            nearest = known;
            least = apart;
        }
    }
    return nearest;
}

static bool check_row(const Json *row, const LanguageTraits *traits, GError **error)
{
    if (!json_is_object(row))
        return fail(error, FAULT_INVALID, "it must be an object");
    for (const char *const *key = STRINGS("name", "api"); *key; key++) {
        if (!*json_get_text(row, *key))
            return fail(error, FAULT_INVALID, "\"%s\" must be a string that is not empty", *key);
    }
    g_autofree char *labels = g_strjoinv(", ", (char **)traits->labels);
    if (text_index(traits->labels, json_get_text(row, "lang")) < 0)
        return fail(error, FAULT_INVALID, "\"lang\" must be one of: %s", labels);
    for (const char *const *key =
             STRINGS("proto", "build_target", "source", "reason", "operation", "recorded");
         *key; key++) {
        if (json_get(row, *key) && !json_is_string(json_get(row, *key)))
            return fail(error, FAULT_INVALID, "\"%s\" must be a string", *key);
    }
    return true;
}

const ApiFunction *targets_pick(const Means *means, const Json *row, const GPtrArray *found,
                                GError **error)
{
    const ApiFunction *best = NULL;
    for (guint i = 0; i < found->len; i++) {
        const ApiFunction *function = found->pdata[i];
        g_autofree char *excuse = means_excuse(means, function);
        if (!excuse && (!best || g_str_equal(function->prototype, json_get_text(row, "proto"))))
            best = function;
    }
    g_autofree char *excuse = best ? NULL : means_excuse(means, found->pdata[0]);
    if (!best)
        fail(error, FAULT_INVALID, "%s cannot be fuzzed, because %s", json_get_text(row, "api"),
             excuse);
    return best;
}

char *targets_fuzzer_of(const GPtrArray *targets, const Json *row)
{
    const char *chosen = json_get_text(row, "build_target");
    g_autofree char *wish = g_strconcat("fuzz_", json_get_text(row, "name"), NULL);
    return *chosen ? plain_name(chosen) : targets_free_name(targets, wish);
}

static bool read_existing(const Json *row, const LanguageTraits *traits, const Shelves *shelves,
                          GPtrArray *targets, GError **error)
{
    const char *source = json_get_text(row, "source");
    g_autofree char *file = existing_file(source);
    g_autofree char *fuzzer = targets_fuzzer_of(targets, row);
    if (targets_find_fuzzer(targets, fuzzer))
        return fail(error, FAULT_INVALID,
                    "a harness with a \"source\" cannot share the \"build_target\" %s", fuzzer);
    if (!existing_is_source(traits, file) || !existing_is_there(shelves, file))
        return fail(error, FAULT_INVALID, "the repository has no %s file \"%.200s\"", traits->title,
                    file);
    targets_add(targets, fuzzer, NULL, source);
    return true;
}

static bool read_row(const Json *row, const Means *means, const Shelves *shelves,
                     GPtrArray *targets, GError **error)
{
    if (!check_row(row, means->traits, error))
        return false;
    if (*json_get_text(row, "source"))
        return read_existing(row, means->traits, shelves, targets, error);
    const char *name = json_get_text(row, "api");
    g_autoptr(GPtrArray) found = targets_find(means->api, name);
    if (found->len)
        return means->traits->admit(means, row, found, targets, error);
    const char *nearest = targets_nearest(means->api, NULL, name);
    return fail(error, FAULT_INVALID, "the library has no public function \"%.200s\"%s%s", name,
                nearest ? "; the nearest is " : "", nearest ? nearest : "");
}

GPtrArray *targets_from_json(const Json *rows, const Means *means, const Shelves *shelves,
                             GError **error)
{
    if (!json_is_array(rows) || !json_first(rows) || json_length(rows) > TARGETS_MAX) {
        fail(error, FAULT_INVALID, "fuzz/" TARGETS_FILE " must hold a list of 1 to %d targets",
             TARGETS_MAX);
        return NULL;
    }
    g_autoptr(GPtrArray) targets = targets_new();
    json_each (row, rows) {
        if (!read_row(row, means, shelves, targets, error)) {
            g_prefix_error(error, "correct or remove target %u of fuzz/" TARGETS_FILE ": ",
                           targets->len + 1);
            return NULL;
        }
    }
    g_autoptr(GPtrArray) groups = targets_by_fuzzer(targets);
    if (groups->len > RECIPE_MAX_FUZZERS) {
        fail(error, FAULT_INVALID,
             "fuzz/" TARGETS_FILE " asks for more than %d fuzzers; let targets share a "
             "\"build_target\"",
             RECIPE_MAX_FUZZERS);
        return NULL;
    }
    return g_steal_pointer(&targets);
}

GPtrArray *targets_load(const Step *step, const Means *means, const Shelves *shelves,
                        GError **error)
{
    g_autoptr(Json) rows = step_source_json(step, TARGETS_FILE, error);
    return rows ? targets_from_json(rows, means, shelves, error) : NULL;
}
