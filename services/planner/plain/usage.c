#include "planner/plain/usage.h"

#include "planner/operations/replay.h"
#include "planner/plain/harness.h"

#define MAX_WAYS 3
#define MAX_LINKS 12
#define MIN_GAIN_PERCENT 15 /* of what the best way or the main operation reaches */

typedef struct {
    const Repertoire *repertoire;
    Sequence *sequence;
    GHashTable *ids; /* by the recording's, the sequence's id of each object that it has */
} Following;

static int id_of(const Following *following, gint64 object)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(following->ids, GINT_TO_POINTER((int)object)));
}

/* Such an object is released before the one that it was made for, whichever keeps the other. */
static bool is_made_for_subject(const Calls *slice, const Link *link, int position)
{
    const Value *value = call_value(link->recorded, operation_label(link->operation, position));
    const Call *maker = calls_maker(slice, value->number, NULL);
    return maker && call_subject(maker) == call_subject(link->recorded);
}

/* False if it lacks an object, or has to keep one that would be released before it. */
static bool find_objects(const Following *following, Link *link)
{
    const Operation *operation = link->operation;
    for (int i = 0; operation->function && i <= POSITION_RECEIVER; i++) {
        const Slot *slot = &operation->slots[i];
        const Value *value = slot->give == GIVE_OBJECT
                                 ? call_value(link->recorded, operation_label(operation, i))
                                 : NULL;
        if (value && value->form == VALUE_OBJECT)
            link->objects[i] = id_of(following, value->number);
        if (slot->give == GIVE_OBJECT && !link->objects[i] && i != operation->context &&
            !(value && value->form == VALUE_NULL))
            return false;
    }
    for (int i = 0; operation->subject >= 0 && i < POSITION_RECEIVER; i++) {
        if (operation->slots[i].traits & TRAIT_KEPT &&
            link->objects[i] > link->objects[operation->subject] &&
            !is_made_for_subject(following->sequence->slice, link, i))
            return false;
    }
    return true;
}

static bool changes_objects(const Operation *operation)
{
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        if (operation->slots[i].traits & (TRAIT_CHANGED | TRAIT_TAKEN | TRAIT_TAKEN_ON_SUCCESS))
            return true;
    }
    return false;
}

/* Whether it may set up an object that a later call is given, as a release does not. */
static bool may_prepare(const Calls *slice, guint position)
{
    gint64 subject = call_subject(calls_at(slice, position));
    for (guint i = position + 1; subject != NO_OBJECT && i < slice->calls->len; i++) {
        if (call_subject(calls_at(slice, i)) == subject)
            return true;
    }
    return false;
}

static bool gets_document(const Link *link)
{
    for (int i = 0; i < POSITION_RECEIVER; i++) {
        const Value *value = link->operation->slots[i].give == GIVE_BY_ROLE
                                 ? call_value(link->recorded, operation_label(link->operation, i))
                                 : NULL;
        if (value && value->marks & MARK_DOCUMENT)
            return true;
    }
    return false;
}

/* False if the calls that follow cannot do without this one. */
static bool follow(const Following *following, guint position)
{
    Sequence *sequence = following->sequence;
    const Call *call = calls_at(sequence->slice, position);
    Link link = {replay_operation(following->repertoire, call), .recorded = call};
    if (call->function && api_is_jump_buffer(&call->function->result))
        return true; /* the printer sets where errors jump to */
    if (!link.operation || (call->takes_document && !gets_document(&link)))
        return !call->takes_document && !may_prepare(sequence->slice, position);
    bool is_spare = !changes_objects(link.operation) && !call->takes_document;
    bool is_noise = is_spare && link.operation->subject >= 0 && !call->products->len &&
                    (operation_reach(link.operation) < 3 || sequence_has(sequence, link.operation));
    if (is_noise || call->has_failed || !sequence_admits(link.operation, call) ||
        !find_objects(following, &link) || (call->takes_document && sequence->reader))
        return is_spare;

    const Link *added = sequence_add(sequence, link);
    for (int i = 0; i <= POSITION_RESULT; i++) {
        gint64 object = added->objects[i] ? replay_product(link.operation, call, i) : NO_OBJECT;
        if (object != NO_OBJECT)
            g_hash_table_insert(following->ids, GINT_TO_POINTER((int)object),
                                GINT_TO_POINTER(added->objects[i]));
    }
    if (call->takes_document)
        sequence->reader = link.operation;
    return true;
}

/* How many calls from this position on make the first of a loop's two rounds; or 0. */
static guint round_at(const Calls *slice, guint position)
{
    for (guint span = 1; position + 2 * span <= slice->calls->len; span++) {
        if (calls_at(slice, position + 2 * span - 1)->span == span)
            return span;
    }
    return 0;
}

/* A loop needs a first call that gets further each time, and says when to stop. */
static bool close_loop(Sequence *sequence, guint first)
{
    Link *head = first < sequence->links->len ? sequence_at(sequence, first) : NULL;
    const ApiFunction *function = head ? head->operation->function : NULL;
    if (function && changes_objects(head->operation) && !head->recorded->takes_document)
        head->loops = replay_has_verdict(function) || head->objects[POSITION_RESULT];
    return head && head->loops;
}

static bool touches(const Link *link, const bool *objects, bool only_changing)
{
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Slot *slot = &link->operation->slots[i];
        bool changes = slot->give != GIVE_OBJECT || slot->traits & (TRAIT_CHANGED | TRAIT_FEEDS);
        if (link->objects[i] && objects[link->objects[i]] && (changes || !only_changing))
            return true;
    }
    return false;
}

static void mark_objects(const Link *link, bool *objects)
{
    for (int i = 0; i <= POSITION_RESULT; i++)
        objects[link->objects[i]] = true;
}

/* Keeps the calls that the document can affect, as far as there is room, and those that set them
 * up. */
static void trim(Sequence *sequence)
{
    g_autofree bool *objects = g_new0(bool, (size_t)sequence->objects + 1);
    g_autofree bool *is_kept = g_new0(bool, sequence->links->len + 1);
    for (guint i = 0, kept = 0; i < sequence->links->len && kept < MAX_LINKS / 2; i++) {
        const Link *link = sequence_at(sequence, i);
        is_kept[i] = link->recorded->takes_document || touches(link, objects, false) || link->loops;
        if (is_kept[i])
            mark_objects(link, objects);
        kept += is_kept[i];
    }
    bool has_later = false;
    for (guint i = sequence->links->len; i-- > 0;) {
        const Link *link = sequence_at(sequence, i);
        if (!is_kept[i] && !(has_later && touches(link, objects, true))) {
            g_array_remove_index(sequence->links, i);
            continue;
        }
        mark_objects(link, objects);
        has_later = true;
        if (!sequence->target ||
            operation_reach(link->operation) >= operation_reach(sequence->target))
            sequence->target = link->operation;
    }
}

/* As much of the slice as a plain harness can make. NULL if that leaves out the document. */
static Sequence *sequence_of(const Repertoire *repertoire, const Calls *slice)
{
    g_autoptr(Sequence) sequence = sequence_new(NULL);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    Following following = {repertoire, sequence, ids};
    sequence->slice = slice;
    bool goes_on = true;
    for (guint i = 0; goes_on && i < slice->calls->len;) {
        guint span = round_at(slice, i), first = sequence->links->len;
        for (guint j = 0; goes_on && j < MAX(span, 1); j++)
            goes_on = follow(&following, i + j);
        /* All that follows a loop's first call is within the loop. */
        if (span && goes_on && sequence->reader && close_loop(sequence, first))
            break;
        i += MAX(2 * span, 1);
    }
    trim(sequence);
    return sequence->reader && sequence->target->function && sequence->links->len <= MAX_LINKS
               ? g_steal_pointer(&sequence)
               : NULL;
}

static int gain_of(const Api *api, const Sequence *sequence, bool *reached)
{
    int gain = 0;
    for (guint i = 0; i < sequence->links->len; i++) {
        const ApiFunction *function = sequence_at(sequence, i)->operation->function;
        gain += function ? api_reach(api, function, reached) : 0;
    }
    return gain;
}

/* The one that adds most to what is reached. Of two that add about as much, the shorter. */
static int find_best(const Api *api, const GPtrArray *sequences, const bool *reached)
{
    int best = -1;
    double best_worth = 0;
    for (guint i = 0; i < sequences->len; i++) {
        const Sequence *sequence = sequences->pdata[i];
        g_autofree bool *copy = g_memdup2(reached, api->routines->len + 1);
        double worth = gain_of(api, sequence, copy) / (1 + 0.01 * sequence->links->len);
        if (worth > best_worth) {
            best = (int)i;
            best_worth = worth;
        }
    }
    return best;
}

GPtrArray *usage_choose(const Repertoire *repertoire, const Recording *recording)
{
    const Api *api = repertoire->api;
    const GPtrArray *slices = recording_slices(recording);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)sequence_free);
    for (guint i = 0; i < slices->len; i++) {
        Sequence *sequence = sequence_of(repertoire, slices->pdata[i]);
        if (sequence)
            g_ptr_array_add(all, sequence);
    }

    GPtrArray *ways = g_ptr_array_new_with_free_func((GDestroyNotify)sequence_free);
    g_autofree bool *reached = g_new0(bool, api->routines->len + 1);
    gint64 most = all->len ? operation_reach(repertoire->operations->pdata[0]) : 0;
    for (int best; ways->len < MAX_WAYS && (best = find_best(api, all, reached)) >= 0;) {
        if (!harness_can_print(repertoire, all->pdata[best])) {
            g_ptr_array_remove_index(all, (guint)best);
            continue;
        }
        gint64 gain = gain_of(api, all->pdata[best], reached);
        most = MAX(most, gain);
        if (100 * gain < MIN_GAIN_PERCENT * most)
            break;
        g_ptr_array_add(ways, g_ptr_array_steal_index(all, (guint)best));
    }
    return ways;
}
