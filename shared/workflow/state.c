#include "workflow/state.h"

#include "base/text.h"
#include "workflow/variant.h"

#include <stddef.h>

typedef enum {
    FLAG,
    INT,
    NUMBER,
    TEXT,
    CHOICE, /* an enum, stored as one of `words` */
    DOCUMENT,
    LIST,
    MAP,
    STRUCT,  /* with `fields` */
    RECORDS, /* a chain of such structs, stored as an object by their names */
    BY_NODE, /* an array whose items are each `fields[0]`, stored as an object by node */
} Kind;

typedef struct Field {
    const char *key; /* NULL ends a table */
    size_t offset;
    Kind kind;
    const struct Field *fields;
    size_t size; /* of a record or an item */
    const char *const *words;
} Field;

/* A field of the struct OF. One whose stored key is not its name is STORED_AS. */
#define STORED_AS(key, member, ...) {key, offsetof(OF, member), __VA_ARGS__}
#define FIELD(member, ...) STORED_AS(#member, member, __VA_ARGS__)
#define EACH(Type, ...) BY_NODE, (const Field[]){{"", 0, __VA_ARGS__}}, sizeof(Type)
#define WORDS(...)                         \
    CHOICE, .words = (const char *const[]) \
    {                                      \
        __VA_ARGS__, NULL                  \
    }

/* clang-format off */
#define OF LatestStep
static const Field latest_fields[] = {
    FIELD(folder, TEXT), FIELD(outcome, TEXT), FIELD(facts, DOCUMENT), {0}};
#undef OF

#define OF FuzzerRecord
static const Field fuzzer_fields[] = {
    FIELD(turns, INT), FIELD(cpu_sec, NUMBER), FIELD(wall_sec, NUMBER), FIELD(executions, NUMBER),
    FIELD(yield, NUMBER), FIELD(barren_turns, INT), FIELD(failed_turns, INT), FIELD(blocked, FLAG),
    FIELD(crashing, FLAG), FIELD(rewritten, FLAG), FIELD(retired, TEXT), FIELD(detail, DOCUMENT),
    FIELD(artifacts, LIST), {0}};
#undef OF

#define OF CrashRecord
static const Field crash_fields[] = {
    FIELD(hits, NUMBER), FIELD(finding, TEXT), FIELD(repaired, FLAG), FIELD(culprits, LIST), {0}};
#undef OF

#define OF TrialRecord
static const Field trial_fields[] = {
    FIELD(trials, INT), STORED_AS("standing", incurable, FLAG), {0}};
#undef OF

#define OF FixRecord
static const Field fix_fields[] = {FIELD(rounds, INT), FIELD(over, FLAG), {0}};
#undef OF

#define OF CountRecord
static const Field count_fields[] = {FIELD(edition, TEXT), FIELD(ends_at, NUMBER), {0}};
#undef OF

#define OF OperationsHarness
static const Field operations_fields[] = {
    FIELD(name, TEXT), STORED_AS("scouts", plain, LIST),
    FIELD(stage, WORDS("", "build", "repair", "trial", "measure", "aim")),
    FIELD(accepted, FLAG), FIELD(dropped, TEXT), FIELD(repairs, INT),
    STORED_AS("aims", reseedings, INT), FIELD(plateau, FLAG), FIELD(proposals, TEXT),
    FIELD(tried_in_round, INT), FIELD(completed, LIST), FIELD(crashes, LIST),
    FIELD(tried, RECORDS, trial_fields, sizeof(TrialRecord)), {0}};
#undef OF

#define OF Detection
static const Field detection_fields[] = {
    FIELD(folder, TEXT), FIELD(build, TEXT), FIELD(accounts, MAP), FIELD(cpu_sec, NUMBER),
    FIELD(fuzz_cpu_sec, NUMBER), FIELD(at_cpu_sec, NUMBER), FIELD(is_over, FLAG), {0}};
#undef OF

#define OF RepairHistory
static const Field repair_fields[] = {
    FIELD(attempts, INT), FIELD(fingerprints, LIST), FIELD(repeated, FLAG), FIELD(rule_hits, LIST),
    FIELD(noop_streak, INT), FIELD(terminal_reason, TEXT), {0}};
#undef OF

#define OF PatchedCopy
static const Field patched_fields[] = {
    FIELD(folder, TEXT), FIELD(findings, LIST), FIELD(edits, LIST), {0}};
#undef OF

#define OF JobTiming
static const Field timing_fields[] = {
    FIELD(first_execution_sec, NUMBER), FIELD(fuzz_cpu_sec, NUMBER),
    FIELD(steps, EACH(double, NUMBER)), {0}};
#undef OF

#define OF JobFailure
static const Field failure_fields[] = {
    FIELD(step, TEXT), FIELD(message, TEXT), FIELD(build_error_kind, TEXT),
    FIELD(build_error_code, TEXT), FIELD(run_error_kind, TEXT), FIELD(stopped, FLAG), {0}};
#undef OF

/* The store's queries read `findings` and `latest` too. */
#define OF JobState
static const Field state_fields[] = {
    FIELD(due, EACH(bool, FLAG)),
    FIELD(latest, EACH(LatestStep, STRUCT, latest_fields)),
    FIELD(last_step, TEXT),
    FIELD(sources, MAP),
    FIELD(edited, MAP),
    FIELD(build_attempts, INT),
    FIELD(repairs, STRUCT, repair_fields),
    STORED_AS("unfinished_repair", next_repair, DOCUMENT),
    FIELD(base_folder, TEXT),
    STORED_AS("candidate", operations, STRUCT, operations_fields),
    FIELD(recording, WORDS("", "observe", "synthesize", "build", "done")),
    FIELD(detection, STRUCT, detection_fields),
    FIELD(fuzzers, RECORDS, fuzzer_fields, sizeof(FuzzerRecord)),
    FIELD(counts, RECORDS, count_fields, sizeof(CountRecord)),
    FIELD(rounds, LIST),
    FIELD(fuzzing_over, TEXT),
    FIELD(unmeasured, FLAG),
    FIELD(crashes, RECORDS, crash_fields, sizeof(CrashRecord)),
    FIELD(untriaged, LIST),
    FIELD(findings, LIST),
    FIELD(fixes, RECORDS, fix_fields, sizeof(FixRecord)),
    STORED_AS("unfinished_fix", next_fix, DOCUMENT),
    FIELD(patched, STRUCT, patched_fields),
    FIELD(timing, STRUCT, timing_fields),
    FIELD(charged_cpu_sec, NUMBER),
    FIELD(approved_sec, NUMBER),
    FIELD(model_usage, MAP),
    FIELD(model_rests_until, NUMBER),
    FIELD(errors, MAP),
    FIELD(failure, STRUCT, failure_fields),
    {0}};
#undef OF
/* clang-format on */

/* How every record begins. */
typedef struct Record Record;
typedef Record *RecordLink G_GNUC_MAY_ALIAS;
struct G_GNUC_MAY_ALIAS Record {
    RecordLink next;
    const char *name;
};

#define STRUCT_OF(table) (&(const Field){"", 0, STRUCT, table})

static void read_struct(JobState *state, const Field *fields, void *place, const Json *object);

static void *add_record(JobState *state, RecordLink *link, const Field *fields, size_t size,
                        const char *name, const Json *value)
{
    for (; *link; link = &(*link)->next) {
        if (g_str_equal((*link)->name, name))
            return *link;
    }
    *link = g_malloc0(size);
    (*link)->name = state_text(state, name);
    read_struct(state, fields, *link, value);
    return *link;
}

/* A value that is missing, or of another type, reads as blank. */
static void read_value(JobState *state, const Field *field, void *place, const Json *object,
                       const char *key)
{
    const Json *value = json_get(object, key);
    switch (field->kind) {
    case FLAG:
        *(bool *)place = json_get_bool(object, key);
        break;
    case INT:
        *(int *)place = json_get_int(object, key);
        break;
    case NUMBER:
        *(double *)place = json_get_number(object, key);
        break;
    case TEXT:
        *(const char **)place = state_text(state, json_text(value));
        break;
    case CHOICE:
        *(int *)place = MAX(text_index(field->words, json_text(value)), 0);
        break;
    case DOCUMENT:
        *(Json **)place = json_is_object(value) ? json_copy(value) : NULL;
        break;
    case LIST:
        *(Json **)place = json_is_array(value) ? json_copy(value) : json_array();
        break;
    case MAP:
        *(Json **)place = json_is_object(value) ? json_copy(value) : json_object();
        break;
    case STRUCT:
        read_struct(state, field->fields, place, value);
        break;
    case RECORDS:
        json_each (member, json_is_object(value) ? value : NULL)
            add_record(state, place, field->fields, field->size, json_key(member), member);
        break;
    case BY_NODE:
        for (Node node = 0; node < NODE_COUNT; node++)
            read_value(state, field->fields, (char *)place + node * field->size, value,
                       node_name(node));
    }
}

static void read_struct(JobState *state, const Field *fields, void *place, const Json *object)
{
    for (; fields->key; fields++)
        read_value(state, fields, (char *)place + fields->offset, object, fields->key);
}

static void set_if_any(Json *object, const char *key, Json *value)
{
    if (value)
        json_set(object, key, value);
}

/* NULL for a blank value, which is not stored. */
static Json *write_value(const Field *field, const void *place)
{
    g_autoptr(Json) object = field->kind >= STRUCT ? json_object() : NULL;
    switch (field->kind) {
    case FLAG:
        return *(const bool *)place ? json_bool(true) : NULL;
    case INT:
        return *(const int *)place ? json_number(*(const int *)place) : NULL;
    case NUMBER:
        return *(const double *)place != 0 ? json_number(*(const double *)place) : NULL;
    case TEXT:
        return **(const char *const *)place ? json_string(*(const char *const *)place) : NULL;
    case CHOICE:
        return *(const int *)place ? json_string(field->words[*(const int *)place]) : NULL;
    case DOCUMENT:
        return json_copy(*(Json *const *)place);
    case LIST:
    case MAP:
        return json_first(*(Json *const *)place) ? json_copy(*(Json *const *)place) : NULL;
    case STRUCT:
        for (const Field *inner = field->fields; inner->key; inner++)
            set_if_any(object, inner->key, write_value(inner, (const char *)place + inner->offset));
        break;
    case RECORDS:
        for (const Record *record = *(const RecordLink *)place; record; record = record->next) {
            Json *value = write_value(STRUCT_OF(field->fields), record);
            json_set(object, record->name, value ? value : json_object());
        }
        break;
    case BY_NODE:
        for (Node node = 0; node < NODE_COUNT; node++)
            set_if_any(object, node_name(node),
                       write_value(field->fields, (const char *)place + node * field->size));
    }
    return json_first(object) ? g_steal_pointer(&object) : NULL;
}

static void free_value(const Field *field, void *place)
{
    if (field->kind == DOCUMENT || field->kind == LIST || field->kind == MAP)
        json_free(*(Json **)place);
    for (const Field *inner = field->fields; field->kind == STRUCT && inner->key; inner++)
        free_value(inner, (char *)place + inner->offset);
    for (Node node = 0; field->kind == BY_NODE && node < NODE_COUNT; node++)
        free_value(field->fields, (char *)place + node * field->size);
    for (RecordLink *link = place; field->kind == RECORDS && *link;) {
        g_autofree Record *record = *link;
        *link = record->next;
        free_value(STRUCT_OF(field->fields), record);
    }
}

JobState *state_read(const Json *stored)
{
    JobState *state = g_new0(JobState, 1);
    state->texts = g_string_chunk_new(1024);
    read_struct(state, state_fields, state, stored);
    return state;
}

JobState *state_new(void)
{
    JobState *state = state_read(NULL);
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++)
        state->due[node] = true;
    return state;
}

static Json *write_struct(const Field *fields, const void *place)
{
    Json *stored = write_value(STRUCT_OF(fields), place);
    return stored ? stored : json_object();
}

Json *state_write(const JobState *state)
{
    return write_struct(state_fields, state);
}

void state_free(JobState *state)
{
    free_value(STRUCT_OF(state_fields), state);
    g_string_chunk_free(state->texts);
    g_free(state);
}

const char *state_text(JobState *state, const char *text)
{
    return text && *text ? g_string_chunk_insert_const(state->texts, text) : "";
}

void state_replace(Json **field, Json *value)
{
    json_free(*field);
    *field = value;
}

static const void *find_record(const Record *record, const char *name, const void *blank)
{
    while (record && !g_str_equal(record->name, name))
        record = record->next;
    return record ? record : blank;
}

const FuzzerRecord *state_fuzzer(const JobState *state, const char *name)
{
    static const FuzzerRecord blank = {.name = "", .retired = ""};
    return find_record((const Record *)state->fuzzers, name, &blank);
}

const CrashRecord *state_crash(const JobState *state, const char *signature)
{
    static const CrashRecord blank = {.name = "", .finding = ""};
    return find_record((const Record *)state->crashes, signature, &blank);
}

const TrialRecord *state_trials(const JobState *state, const char *signature)
{
    static const TrialRecord blank = {.name = ""};
    return find_record((const Record *)state->operations.tried, signature, &blank);
}

const FixRecord *state_fix(const JobState *state, const char *id)
{
    static const FixRecord blank = {.name = ""};
    return find_record((const Record *)state->fixes, id, &blank);
}

#define ADD_RECORD(state, chain, fields, name) \
    add_record(state, (RecordLink *)&(state)->chain, fields, sizeof *(state)->chain, name, NULL)

FuzzerRecord *state_add_fuzzer(JobState *state, const char *name)
{
    return ADD_RECORD(state, fuzzers, fuzzer_fields, name);
}

CrashRecord *state_add_crash(JobState *state, const char *signature)
{
    return ADD_RECORD(state, crashes, crash_fields, signature);
}

TrialRecord *state_add_trials(JobState *state, const char *signature)
{
    return ADD_RECORD(state, operations.tried, trial_fields, signature);
}

FixRecord *state_add_fix(JobState *state, const char *id)
{
    return ADD_RECORD(state, fixes, fix_fields, id);
}

CountRecord *state_add_count(JobState *state, const char *fuzzer)
{
    return ADD_RECORD(state, counts, count_fields, fuzzer);
}

static void replace_struct(JobState *state, const Field *fields, void *place, const Json *value)
{
    free_value(STRUCT_OF(fields), place);
    read_struct(state, fields, place, value);
}

void state_clear_operations(JobState *state)
{
    replace_struct(state, operations_fields, &state->operations, NULL);
}

void state_clear_failure(JobState *state)
{
    replace_struct(state, failure_fields, &state->failure, NULL);
}

void state_set_patched(JobState *state, const Json *patched)
{
    replace_struct(state, patched_fields, &state->patched, patched);
}

Json *state_patched(const JobState *state)
{
    return write_struct(patched_fields, &state->patched);
}

const Json *state_facts(const JobState *state, Node node)
{
    return state->latest[node].facts;
}

const Json *state_built(const JobState *state)
{
    return json_get(state_facts(state, NODE_BUILD), "fuzzers");
}

const char *state_base(const JobState *state)
{
    return json_get_text(state_facts(state, NODE_INIT), FACT_BASE);
}

bool state_awaits_base(const JobState *state)
{
    return *state_base(state) && !*state->base_folder;
}

int state_round(const JobState *state)
{
    int round = 0;
    json_each (row, state->rounds)
        round = json_get_int(row, "round");
    return round;
}

bool state_keeps(const JobState *state, const char *name)
{
    return json_get_bool(state->edited, name);
}

bool state_has_failed(const JobState *state)
{
    return *state->failure.message;
}

bool state_is_operations(const JobState *state, const char *fuzzer)
{
    g_autofree char *harness = variant_harness(fuzzer);
    return *harness && g_str_equal(state->operations.name, harness);
}

bool state_awaits_recording(const JobState *state)
{
    return state->recording != RECORDING_UNWANTED && state->recording != RECORDING_OVER;
}
