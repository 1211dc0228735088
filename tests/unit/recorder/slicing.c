#include "recorder/collection.h"
#include "recorder/documents.h"
#include "recorder/slice.h"

#include "calls/calls.h"

#include <criterion/criterion.h>
#include <string.h>

enum {
    OPEN,
    PARSE,
    STEP,
    COUNT,
    CLOSE,
    OPTION /* and many more of its kind */,
    OPTIONS = 70
};

static Api *api;
static GByteArray *written;
static guint32 last_block;

static const ApiType box = {.base = "box", .kind = KIND_RECORD, .pointers = 1};
static const ApiType number = {.base = "int", .kind = KIND_INTEGER, .size = 4};
static const ApiType text = {
    .base = "char", .kind = KIND_CHAR, .pointers = 1, .size = 1, .is_const = true};

static ApiFunction *declare(const char *name, ApiType result, int reach)
{
    ApiFunction *function = api_add_function(api);
    function->name = function->prototype = api_text(api, name);
    function->result = result;
    function->reach = reach;
    return function;
}

static ApiFunction *takes(ApiFunction *function, const char *name, ApiType type, ApiRole role)
{
    ApiParameter *parameter = api_add_parameter(api, function);
    parameter->name = name;
    parameter->type = type;
    parameter->role = role;
    return function;
}

static void set_up(void)
{
    api = api_new();
    written = g_byte_array_new();
    ApiType fixed_box = box;
    fixed_box.is_const = true;
    takes(declare("open", box, 1), "mode", number, ROLE_CHOICE);
    takes(takes(declare("parse", number, 90), "b", box, ROLE_OBJECT), "text", text, ROLE_STRING);
    takes(declare("step", number, 50), "b", box, ROLE_OBJECT);
    takes(declare("count", number, 1), "b", fixed_box, ROLE_OBJECT);
    takes(declare("close", number, 1), "b", box, ROLE_OBJECT);
    for (int i = 0; i < OPTIONS; i++) {
        g_autofree char *name = g_strdup_printf("option%d", i);
        takes(declare(name, number, 2), "b", box, ROLE_OBJECT);
    }
}

static void tear_down(void)
{
    api_free(api);
    g_byte_array_unref(written);
}

TestSuite(slicing, .init = set_up, .fini = tear_down);

static void put(Event event, const void *rest, size_t size)
{
    event.size = (guint32)size;
    g_byte_array_append(written, (const guint8 *)&event, sizeof event);
    g_byte_array_append(written, rest, (guint)size);
}

static Seen call(guint32 function, Seen result, Seen first, Seen second)
{
    Seen seen[] = {result, {0}, first, second};
    size_t size = sizeof(Seen) * (AT_PARAMETERS + api_arity(api->functions->pdata[function]));
    put((Event){EVENT_CALL, .function = function, .first = last_block}, seen, size);
    if (function == CLOSE)
        put((Event){EVENT_FREE, .first = first.block}, NULL, 0);
    put((Event){EVENT_RETURN, .function = function}, seen, size);
    return result;
}

/* Every box has the same address. */
static Seen open_box(guint64 mode)
{
    Seen made = {0x1000, .block = last_block + 1, .flags = SEEN_LIBRARY};
    call(OPEN, made, (Seen){mode}, (Seen){0});
    last_block++;
    return made;
}

static void use(guint32 function, Seen object)
{
    call(function, (Seen){0}, object, (Seen){0});
}

static void parse(Seen object, const char *input)
{
    guint64 hash = g_str_hash(input);
    put((Event){EVENT_CONTENT, .first = hash}, input, strlen(input));
    call(PARSE, (Seen){0}, object, (Seen){0x2000, .hash = hash, .flags = SEEN_STORED});
}

static char *recorded_text(void)
{
    g_autoptr(Collection) collection = collection_new(api);
    collection_add_log(collection, written->data, written->len);
    g_auto(Recorded) recorded = collection_finish(collection);
    return g_strdup(recorded.calls->str);
}

/* The calls as the reader of traces sees them. */
static char *recorded_names(void)
{
    g_autofree char *trace = recorded_text();
    g_auto(GStrv) slices = g_strsplit(trace, CALLS_TRACE_PREFIX "records ", -1);
    GString *names = g_string_new(NULL);
    for (char **slice = slices + (*slices != NULL); *slice; slice++) {
        g_autoptr(Calls) calls = calls_read(*slice, api);
        for (guint i = 0; i < calls->calls->len; i++)
            g_string_append_printf(names, "%s%s", i ? " " : "", calls_at(calls, i)->function->name);
        g_string_append_c(names, ';');
    }
    return g_string_free(names, false);
}

static void expect_names(const char *expected)
{
    g_autofree char *names = recorded_names();
    cr_expect_str_eq(names, expected);
}

Test(slicing, a_reused_address_is_another_object_and_the_reader_comes_first)
{
    Seen first = open_box(0);
    use(STEP, first);
    use(CLOSE, first);
    Seen second = open_box(0);
    parse(second, "text");
    expect_names("open parse;open step close;");
}

Test(slicing, a_maker_with_a_pool_gives_a_new_object_at_an_old_address)
{
    Seen pooled = open_box(0);
    use(STEP, pooled);
    call(OPEN, pooled, (Seen){0}, (Seen){0});
    parse(pooled, "text");
    expect_names("open parse;open step;");
}

Test(slicing, a_call_on_an_object_from_nowhere_is_left_out)
{
    use(STEP, (Seen){0x1000, .block = 77, .flags = SEEN_LIBRARY});
    expect_names("");
}

Test(slicing, a_cycle_is_cut_to_two_rounds_and_a_repeated_getter_to_one_call)
{
    Seen object = open_box(0);
    for (int round = 0; round < 100; round++) {
        use(STEP, object);
        for (int asked = 0; asked <= round % 3; asked++)
            use(COUNT, object);
    }
    use(CLOSE, object);
    expect_names("open step count step count close;");
    g_autofree char *trace = recorded_text();
    cr_expect(strstr(trace, "returns count 1 result=0 repeats=100 span=2\n"), "%s", trace);
}

Test(slicing, the_reading_calls_and_the_release_survive_the_limit)
{
    Seen object = open_box(0);
    for (guint32 i = 0; i < OPTIONS; i++)
        use(OPTION + i, object);
    parse(object, "text");
    use(STEP, object);
    use(CLOSE, object);
    g_autofree char *names = recorded_names();
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    cr_expect_eq(g_strv_length(each), MAX_SLICE_ACTIONS);
    cr_expect(g_str_has_prefix(names, "open option0 "), "%s", names);
    cr_expect(g_str_has_suffix(names, " parse step close;"), "%s", names);
}

Test(slicing, one_shape_is_merged_but_for_its_constants)
{
    const char *inputs[] = {"a", "the longest", "bb", "c"};
    for (guint i = 0; i < G_N_ELEMENTS(inputs); i++)
        parse(open_box(i == 3), inputs[i]);
    expect_names("open parse;open parse;");
    g_autofree char *trace = recorded_text();
    cr_expect(g_str_has_prefix(trace, CALLS_TRACE_PREFIX "records - 4\n"), "%s", trace);
    cr_expect(strstr(trace, "hex=746865206c6f6e67657374 document stored="), "%s", trace);
    cr_expect(strstr(trace, "value open mode number=1\n"), "%s", trace);
}

Test(slicing, after_a_change_that_is_not_logged_only_the_release_is_kept)
{
    Seen object = open_box(0);
    put((Event){EVENT_GAP, .function = COUNT, .first = object.value, .second = object.block}, NULL,
        0);
    parse(object, "text");
    put((Event){EVENT_GAP, .function = STEP, .first = object.value, .second = object.block}, NULL,
        0);
    use(OPTION, object);
    use(CLOSE, object);
    expect_names("open parse close;");
}

Test(slicing, a_log_is_read_as_far_as_it_is_sound)
{
    const char name[] = "a b\nharness: calls x 1";
    put((Event){EVENT_PROGRAM}, name, strlen(name));
    Seen object = open_box(0);
    use(STEP, object);
    use(CLOSE, object);
    g_byte_array_set_size(written, written->len - 1);
    expect_names("open step;");
    g_autofree char *trace = recorded_text();
    cr_expect(g_str_has_prefix(trace, CALLS_TRACE_PREFIX "records a_b_harness__calls_x_1 1\n"));

    g_byte_array_set_size(written, 0);
    object = open_box(0);
    put((Event){EVENT_CALL, .function = G_MAXUINT32}, NULL, 0);
    use(STEP, object);
    expect_names("open;");
}

Test(documents, each_source_keeps_its_smallest_and_what_is_required_stays)
{
    Documents *documents = documents_new();
    g_autoptr(GBytes) rare = g_bytes_new_take(g_malloc0(500), 500);
    g_autoptr(GBytes) needed = g_bytes_new_take(g_malloc0(600), 600);
    g_autoptr(GBytes) large = g_bytes_new_take(g_malloc0(700), 700);
    const char sources[2] = {0};
    documents_offer(documents, rare, &sources[0]);
    documents_offer(documents, large, &sources[1]);
    for (guint i = 0; i < 3 * MAX_DOCUMENTS; i++) {
        g_autoptr(GBytes) small = g_bytes_new(&i, sizeof i);
        documents_offer(documents, small, &sources[1]);
    }
    g_autoptr(GPtrArray) required = g_ptr_array_new();
    g_ptr_array_add(required, needed);
    cr_assert(documents_require(documents, required));
    g_autoptr(GPtrArray) kept = documents_list(documents);
    cr_expect_eq(kept->len, MAX_DOCUMENTS);
    cr_expect(g_ptr_array_find(kept, rare, NULL) && g_ptr_array_find(kept, needed, NULL));
    cr_expect_not(g_ptr_array_find(kept, large, NULL));
    documents_free(documents);
}
