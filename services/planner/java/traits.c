/* Java: a plain harness for the best reader, and one that drives all the library's objects. */
#include "planner/language.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "constraints/constraints.h"
#include "planner/java/sources.h"
#include "planner/plan/page.h"
#include "recipe/recipe.h"

#define OPERATIONS "OperationsFuzzer"
/* Of the best reader's promise. A reader with less is no main entry point. */
#define MIN_PLAIN_SHARE 0.3

/* embedded/Program.java explains the input. */
#define MARKER "\xF5OP\xF5"
#define SEED_STEPS 8
#define MAX_READERS 256
#define FAVOURED_READERS 4
#define BARE_SEEDS 40

static GStrv find_fuzzers(const char *text)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    if (g_regex_match_simple("\\bstatic\\s+void\\s+fuzzerTestOneInput\\s*\\(", text, G_REGEX_RAW,
                             0))
        g_strv_builder_add(names, "");
    g_auto(GStrv) parts = g_regex_split_simple("^\\s*@FuzzTest\\b[^;]*?\\bvoid\\s+(\\w+)\\s*\\(",
                                               text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
    for (guint i = 1, count = g_strv_length(parts); i < count; i += 2)
        g_strv_builder_add(names, parts[i]);
    return g_strv_builder_end(names);
}

static void equip(Means *means)
{
    means->members = members_new(means->api);
}

static char *excuse(const Means *means, const ApiFunction *function)
{
    return g_strdup(members_find(means->members, function)->excuse);
}

static bool is_plain(const Means *means, const Member *member)
{
    g_autofree char *call = sources_plain_call(means->members, member);
    return call != NULL;
}

static void add_plain(const Member *reader, GPtrArray *targets)
{
    const ApiFunction *function = reader->function;
    g_autofree char *wish = g_strconcat(name_unqualified(function->receiver), "Fuzzer", NULL);
    g_autofree char *name =
        targets_free_name(targets, g_str_equal(wish, OPERATIONS) ? "PlainFuzzer" : wish);
    targets_add_function(targets, name, function);
}

/* NULL if no method reads input. */
static const Member *best_reader(const Means *means)
{
    const GPtrArray *usable = members_usable(means->members);
    const Member *best = usable->len ? usable->pdata[0] : NULL;
    return best && best->promise != 0 ? best : NULL;
}

static const char *why_not_best(const Means *means, const ApiFunction *function G_GNUC_UNUSED)
{
    return best_reader(means) ? NULL : "it reads no document, and no other method does";
}

static void choose(const Means *means, const GPtrArray *named, guint room, GPtrArray *targets)
{
    const GPtrArray *usable = members_usable(means->members);
    const Member *best = best_reader(means);
    if (!named && !best)
        return;
    for (guint i = 0; i < usable->len && targets->len + 1 < room; i++) {
        const Member *member = usable->pdata[i];
        if (!named || g_ptr_array_find((GPtrArray *)named, member->function, NULL))
            targets_add_function(targets, OPERATIONS, member->function);
    }
    for (guint i = 0; !named && i < usable->len; i++) {
        const Member *member = usable->pdata[i];
        if (member->promise >= MIN_PLAIN_SHARE * best->promise && is_plain(means, member)) {
            add_plain(member, targets);
            return;
        }
    }
}

static bool admit(const Means *means, const Json *row, const GPtrArray *found, GPtrArray *targets,
                  GError **error)
{
    const ApiFunction *function = targets_pick(means, row, found, error);
    const char *chosen = json_get_text(row, "build_target");
    const char *fuzzer = *chosen ? chosen : OPERATIONS;
    if (!function)
        return false;
    const Target *sharer = targets_find_fuzzer(targets, fuzzer);
    if (!g_regex_match_simple("\\A[A-Z]\\w{0,63}\\z", fuzzer, G_REGEX_RAW, 0) ||
        (sharer && sharer->source))
        return fail(error, FAULT_INVALID,
                    "its \"build_target\" must be the name of a new class, such as " OPERATIONS);
    targets_add_function(targets, sharer ? sharer->fuzzer : fuzzer, function);
    return true;
}

/* The one reader of a fuzzer that is not the operations, if a plain call will do. */
static const Member *plain_reader(const Means *means, const GPtrArray *group)
{
    const Target *first = group->pdata[0];
    const Member *member = members_find(means->members, first->function);
    return group->len == 1 && !g_str_equal(first->fuzzer, OPERATIONS) && is_plain(means, member)
               ? member
               : NULL;
}

static bool gives(const Means *means, const Member *member, const char *type)
{
    return member->conduct != CONDUCT_EDITS &&
           members_is_a(means->members, member->function->result.spelling, type) &&
           !(member->function->form == FORM_METHOD &&
             g_str_equal(member->function->receiver, type));
}

static void add_makers(const Means *means, const char *type, GPtrArray *rows, GHashTable *asked)
{
    if (!g_hash_table_add(asked, (char *)type))
        return;
    for (guint i = 0; i < rows->len; i++) {
        if (gives(means, rows->pdata[i], type))
            return;
    }
    const GPtrArray *usable = members_usable(means->members);
    for (guint i = 0; i < usable->len; i++) {
        if (gives(means, usable->pdata[i], type))
            g_ptr_array_add(rows, usable->pdata[i]);
    }
}

/* The targets, and whatever makes an object that they need and none of them gives. */
static GPtrArray *rows_for(const Means *means, const GPtrArray *group)
{
    GPtrArray *rows = g_ptr_array_new();
    for (guint i = 0; i < group->len; i++)
        g_ptr_array_add(rows,
                        (void *)members_find(means->members, target_function(group->pdata[i])));
    g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++) {
        const ApiFunction *function = ((const Member *)rows->pdata[i])->function;
        if (function->form == FORM_METHOD)
            add_makers(means, function->receiver, rows, asked);
        for (int position = 0; position < api_arity(function); position++) {
            if (api_parameter(function, position)->type.kind == KIND_RECORD)
                add_makers(means, api_parameter(function, position)->type.base, rows, asked);
        }
    }
    return rows;
}

static void describe(GString *page, const Means *means, const GPtrArray *group, GHashTable *called)
{
    const char *const *conducts =
        STRINGS("reads a document", "reads a part; its faults are in doubt",
                "uses or makes objects", "sets an option", "edits; later faults are in doubt");
    g_autoptr(GPtrArray) rows =
        plain_reader(means, group) ? g_ptr_array_new() : rows_for(means, group);
    if (!rows->len)
        g_ptr_array_add(rows, (void *)plain_reader(means, group));
    g_string_append(page, "\n\n| Target | Declared at | Reach | It |\n| --- | --- | --: | --- |\n");
    for (guint i = 0; i < rows->len; i++) {
        const Member *member = rows->pdata[i];
        page_add_place(page, member->function);
        g_string_append_printf(page, "%d | %s |\n", member->function->reach,
                               conducts[member->conduct]);
        g_hash_table_add(called, (void *)member->function);
    }
}

static GBytes *program_of(GBytes *document, guint reader, GBytes *phrase, GRand *random)
{
    GString *program =
        g_string_new_len(g_bytes_get_data(document, NULL), (gssize)g_bytes_get_size(document));
    g_string_append(program, MARKER);
    guint32 salt = g_rand_boolean(random) ? 0 : (guint32)g_rand_int_range(random, 1, 256);
    for (int i = 0; i < SEED_STEPS; i++) {
        guint32 step = GUINT32_TO_BE(i ? g_rand_int(random) : reader << 8 | salt);
        g_string_append_len(program, (const char *)&step, sizeof step);
    }
    g_string_append(program, MARKER);
    if (phrase)
        g_string_append_len(program, g_bytes_get_data(phrase, NULL),
                            (gssize)g_bytes_get_size(phrase));
    return g_string_free_to_bytes(program);
}

/* Each document goes to one of the best readers, and each reader gets one of the best documents. */
static GPtrArray *programs_for(const GPtrArray *rows, const GPtrArray *documents,
                               const GPtrArray *phrases)
{
    guint readers = 0;
    for (guint i = 0; i < rows->len; i++)
        readers += ((const Member *)rows->pdata[i])->promise > 0;
    readers = CLAMP(readers, 1, MAX_READERS);
    GPtrArray *programs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; documents->len > 0 && i < documents->len + readers; i++) {
        bool is_for_reader = i >= documents->len;
        guint reader = is_for_reader ? i - documents->len : i % MIN(readers, FAVOURED_READERS);
        GBytes *document = documents->pdata[(is_for_reader ? i % BARE_SEEDS : i) % documents->len];
        GBytes *phrase = phrases->len ? phrases->pdata[i % phrases->len] : NULL;
        g_ptr_array_add(programs, program_of(document, reader, phrase, random));
        if (i < MIN(documents->len, BARE_SEEDS))
            g_ptr_array_add(programs, g_bytes_ref(document));
    }
    return programs;
}

static bool publish(const Synthesis *synthesis, const char *source, const char *text,
                    GError **error)
{
    g_autofree char *path = g_build_filename("fuzz", source, NULL);
    return folder_write_text(synthesis->step->public, path, text, error);
}

static bool write_harness(Synthesis *synthesis, const GPtrArray *group, GError **error)
{
    const Means *means = synthesis->means;
    const char *fuzzer = ((const Target *)group->pdata[0])->fuzzer;
    g_autofree char *source = g_strconcat(fuzzer, ".java", NULL);
    recipe_add_fuzzer(synthesis->recipe, fuzzer, source, synthesis->dictionary);
    for (const char *const *file = sources_engine(); *file; file += 2) {
        if (!publish(synthesis, file[0], file[1], error))
            return false;
    }
    const Member *reader = plain_reader(means, group);
    if (reader) {
        json_set_text(json_ensure_object(synthesis->facts, "understudies"), fuzzer, OPERATIONS);
        g_autofree char *text = sources_plain(fuzzer, means->members, reader);
        return publish(synthesis, source, text, error) &&
               synthesis_add_seeds(synthesis, fuzzer, synthesis->documents, error);
    }
    g_autoptr(GPtrArray) rows = rows_for(means, group);
    g_autoptr(GPtrArray) phrases = samples_phrases(synthesis->samples, means->api);
    g_autoptr(GPtrArray) programs = programs_for(rows, synthesis->documents, phrases);
    g_autoptr(Json) constraints = constraints_load(synthesis->step, error);
    g_autofree char *rules = constraints_text(constraints);
    g_autofree char *text = sources_operations(fuzzer, rows, phrases, rules);
    return constraints && publish(synthesis, source, text, error) &&
           synthesis_add_seeds(synthesis, fuzzer, programs, error);
}

const LanguageTraits java_traits = {
    .title = "Java",
    .labels = STRINGS("java"),
    .extensions = STRINGS(".java"),
    .entry_point = "fuzzerTestOneInput",
    .no_api = "no public class of an exported package has a public method; make its API public",
    .harness_prompt = "synthesize_java",
    .start_sec = 5,
    .find_fuzzers = find_fuzzers,
    .equip = equip,
    .excuse = excuse,
    .choose = choose,
    .why_not_best = why_not_best,
    .admit = admit,
    .describe = describe,
    .write = write_harness,
    .find_legs = trips_find_java,
    .write_trips = trips_write_java,
};
