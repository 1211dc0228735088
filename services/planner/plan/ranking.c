/*
 * An entry point gets a fuzzer of its own if it reaches much that no better one does. The others,
 * mostly variants of those, share one fuzzer, and so do the operations on each type of object.
 */
#include "planner/plan/ranking.h"

#include "apimodel/name.h"

#define MAX_ALONE 3
#define ALONE_PERCENT 15 /* of the best entry point's reach */
#define ALONE_MINIMUM 20 /* less than this is covered in moments, shared fuzzer or not */
#define ENTRY_POINTS "entry_points"
#define LEFTOVERS "other_functions"

/* Whether its target works on an object that is parsed from the input. */
static bool is_on_parsed(const Sequence *call)
{
    return call->reader != call->target;
}

static int reach_with_writers(const Api *api, const Sequence *call, bool *reached)
{
    int reach = api_reach(api, call->target->function, reached);
    for (guint i = 0; i < call->links->len && !is_on_parsed(call); i++) {
        if (sequence_at(call, i)->rivals)
            reach += api_reach(api, sequence_at(call, i)->operation->function, reached);
    }
    return reach;
}

/* Sized bytes beat a string, since they can hold anything and have no terminator to stop at. */
static double score(const Api *api, const Sequence *call)
{
    g_autofree bool *reached = g_new0(bool, api->routines->len + 1);
    double reach = 1 + reach_with_writers(api, call, reached);
    bool is_parser = api_is_named(call->target->function, WORDS_PARSING);
    return reach * (api_find_role(call->target->function, ROLE_BYTES) ? 1.2 : 1) *
           (is_parser ? 1.2 : 1) / (is_on_parsed(call) ? 2 : 1);
}

typedef struct {
    const Sequence *call;
    double score;
    const char *group; /* NULL if it is alone */
} Ranked;

static int best_first(const void *one, const void *other)
{
    double a = ((const Ranked *)one)->score;
    double b = ((const Ranked *)other)->score;
    return (a < b) - (a > b);
}

static const char *group_of(const Sequence *call)
{
    return is_on_parsed(call) ? operation_subject(call->target)->record->name : ENTRY_POINTS;
}

static void choose_groups(const Api *api, GArray *ranking, bool were_named)
{
    g_autofree bool *reached = g_new0(bool, api->routines->len + 1);
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    guint alone = 0;
    gint64 best_reach = 0;
    for (guint i = 0; i < ranking->len; i++) {
        Ranked *ranked = &g_array_index(ranking, Ranked, i);
        bool is_alone = were_named && (ranking->len <= RANKING_MAX_FUZZERS || alone < MAX_ALONE);
        if (!is_alone && alone < MAX_ALONE && !is_on_parsed(ranked->call)) {
            gint64 gain = reach_with_writers(api, ranked->call, reached);
            best_reach = MAX(best_reach, gain);
            bool is_distinct = gain >= ALONE_MINIMUM && 100 * gain >= ALONE_PERCENT * best_reach;
            is_alone = (is_distinct || alone == 0) &&
                       alone + g_hash_table_size(groups) < RANKING_MAX_FUZZERS - 1;
        }
        alone += is_alone;
        if (is_alone)
            continue;
        ranked->group = group_of(ranked->call);
        if (!g_hash_table_contains(groups, ranked->group) &&
            alone + g_hash_table_size(groups) >= RANKING_MAX_FUZZERS - 1)
            ranked->group = LEFTOVERS;
        g_hash_table_add(groups, (char *)ranked->group);
    }
}

static bool has_company(const GArray *ranking, const Ranked *member)
{
    for (guint i = 0; member->group && i < ranking->len; i++) {
        const Ranked *other = &g_array_index(ranking, Ranked, i);
        if (other != member && other->group && g_str_equal(other->group, member->group))
            return true;
    }
    return false;
}

static char *name_fuzzer(const GPtrArray *targets, const GArray *ranking, const Ranked *first)
{
    const char *group = first->group;
    g_autofree char *wish = NULL;
    if (!has_company(ranking, first))
        wish = g_strconcat(
            "fuzz_", first->call->target->function->name,
            g_ascii_strcasecmp(first->call->target->function->name, "operations") ? "" : "_call",
            NULL);
    else if (g_str_equal(group, ENTRY_POINTS) || g_str_equal(group, LEFTOVERS))
        wish = g_strconcat("fuzz_", group, NULL);
    else
        wish = g_strconcat("fuzz_", name_untagged(group), "_operations", NULL);
    return targets_free_name(targets, wish);
}

static GArray *rank(const Api *api, const GPtrArray *calls, bool were_named, guint room)
{
    GArray *ranking = g_array_new(false, false, sizeof(Ranked));
    for (guint i = 0; i < calls->len; i++)
        g_array_append_val(ranking, ((Ranked){calls->pdata[i], score(api, calls->pdata[i])}));
    g_array_sort(ranking, best_first);
    g_array_set_size(ranking, MIN(ranking->len, room));
    choose_groups(api, ranking, were_named);
    return ranking;
}

GPtrArray *ranking_best_plain(const Api *api, const GPtrArray *calls)
{
    g_autoptr(GArray) ranking = rank(api, calls, false, calls->len);
    GPtrArray *plain = g_ptr_array_new();
    for (guint i = 0; i < ranking->len; i++) {
        if (!g_array_index(ranking, Ranked, i).group)
            g_ptr_array_add(plain, (void *)g_array_index(ranking, Ranked, i).call);
    }
    return plain;
}

void ranking_add_targets(GPtrArray *targets, const Api *api, const GPtrArray *calls,
                         bool were_named, guint room)
{
    g_autoptr(GArray) ranking = rank(api, calls, were_named, room);
    g_autoptr(GHashTable) fuzzers = g_hash_table_new(g_str_hash, g_str_equal); /* by group */
    for (guint i = 0; i < ranking->len; i++) {
        const Ranked *ranked = &g_array_index(ranking, Ranked, i);
        const char *shared = ranked->group ? g_hash_table_lookup(fuzzers, ranked->group) : NULL;
        g_autofree char *name = shared ? g_strdup(shared) : name_fuzzer(targets, ranking, ranked);
        targets_add(targets, name, ranked->call, NULL);
        if (ranked->group && !shared)
            g_hash_table_insert(fuzzers, (char *)ranked->group,
                                ((Target *)targets->pdata[targets->len - 1])->fuzzer);
    }
}
