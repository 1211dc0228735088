/*
 * Actions that share objects are a group. Its loops are cut to two rounds, and repeated getters go.
 * If it is still too long, it is parted into families, each of an object and all that is made from
 * it, and of those the actions that matter most are chosen.
 */
#include "recorder/slice.h"

#define MAX_SPAN 16
#define KEPT_ROUNDS 2
#define FEW_ROUNDS 4
#define LOOP_DEPTH 2

typedef struct {
    guint first, last; /* the orders of the actions of its second round */
    guint rounds;
} Loop;

/* What is known of each action, by its order. */
typedef struct {
    guint group;       /* an action of the same group, and in the end its first */
    guint family;      /* the action that made the first object of it */
    guint64 signature; /* as action_signature, and with the forms of its arguments */
    bool only_looks;
    bool is_sizer;
    bool is_cut;
    guint rank; /* lower ones are chosen first */
} Note;

typedef struct {
    Note *notes;
    SliceVisitor *visit;
    void *context;
} Cutter;

static const Action *action_at(const GPtrArray *actions, guint position)
{
    return actions->pdata[position];
}

static Note *note_of(const Cutter *cutter, const Action *action)
{
    return &cutter->notes[action->order];
}

guint64 action_signature(const Action *action)
{
    guint64 hash =
        hash_mix(action->kind, action->function ? g_str_hash(action->function->prototype) : 0);
    for (guint at = AT_PARAMETERS; at < action->count; at++) {
        const Argument *argument = &action->arguments[at];
        ApiRole role = action_parameter(action, at)->role;
        if (role == ROLE_FLAGS || role == ROLE_CHOICE)
            hash = hash_mix(hash, (guint64)argument->number);
        else if (role == ROLE_FORMAT && argument->bytes)
            hash = hash_mix(hash, g_bytes_hash(argument->bytes));
    }
    return hash;
}

const Argument *action_document(const Action *action)
{
    const Argument *best = NULL;
    if (action->kind == ACTION_MAKE && action->arguments[AT_RECEIVER].bytes)
        return &action->arguments[AT_RECEIVER];
    bool opens = false; /* and then a string is a mode or a name */
    for (guint at = AT_PARAMETERS; at < action->count; at++) {
        const Argument *argument = &action->arguments[at];
        opens |=
            argument->form == PASSED_FILE && action_parameter(action, at)->type.kind == KIND_CHAR;
        const ApiParameter *parameter = action_parameter(action, at);
        if (argument->bytes && argument->form != PASSED_BYTES)
            return argument;
        bool is_input = parameter->role != ROLE_FORMAT && parameter->role != ROLE_PATH &&
                        (parameter->role != ROLE_ARRAY || api_is_word_list(&parameter->type)) &&
                        !(parameter->uses & USE_PATH);
        if (argument->bytes && is_input && !argument->is_unsized &&
            (!best || g_bytes_get_size(argument->bytes) > g_bytes_get_size(best->bytes)))
            best = argument;
    }
    return opens && best && best->is_terminated ? NULL : best;
}

/* A file or a callback is read by later calls too, so its own function's reach says little. */
static const Action *main_reader(const GPtrArray *actions)
{
    const Action *best = NULL;
    gint64 most = -1;
    for (guint i = 0; i < actions->len; i++) {
        const Argument *document = action_document(action_at(actions, i));
        if (!document)
            continue;
        gint64 worth =
            document->form == PASSED_BYTES ? action_at(actions, i)->function->reach : G_MAXINT;
        worth = 2 * worth + (g_bytes_get_size(document->bytes) > 0);
        if (worth > most) {
            most = worth;
            best = action_at(actions, i);
        }
    }
    return best;
}

/* --- Noise and loops --- */

/* Drops a getter that has been asked the same since the last change. */
static GPtrArray *without_noise(const Cutter *cutter, const GPtrArray *actions)
{
    GPtrArray *kept = g_ptr_array_new();
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < actions->len; i++) {
        const Action *action = action_at(actions, i);
        Note *note = note_of(cutter, action);
        guint64 question = note->signature;
        for (guint at = AT_RECEIVER; at < action->count; at++) {
            const Argument *argument = &action->arguments[at];
            question = hash_mix(question, GPOINTER_TO_SIZE(argument->object) ^
                                              GPOINTER_TO_SIZE(argument->bytes) ^
                                              (guint64)argument->number);
        }
        if (!note->only_looks)
            g_hash_table_remove_all(asked);
        note->is_cut = note->only_looks && !g_hash_table_add(asked, GSIZE_TO_POINTER(question));
        if (!note->is_cut)
            g_ptr_array_add(kept, (Action *)action);
    }
    return kept;
}

/* How often the `span` actions from `start` on come in a row. */
static guint rounds_at(const Cutter *cutter, const GPtrArray *actions, guint start, guint span)
{
    guint end = start + span;
    while (end < actions->len && note_of(cutter, action_at(actions, end))->signature ==
                                     note_of(cutter, action_at(actions, end - span))->signature)
        end++;
    guint rounds = (end - start) / span;
    end = start + rounds * span;
    /* A few objects that are made alike for later use are no loop. */
    for (guint i = start + KEPT_ROUNDS * span; rounds <= FEW_ROUNDS && i < end; i++) {
        for (guint at = 0; at < action_at(actions, i)->count; at++) {
            const Object *product = action_at(actions, i)->arguments[at].product;
            if (product && product->last_use > action_at(actions, end - 1)->order)
                return 1;
        }
    }
    return rounds;
}

static void cut_loops(const Cutter *cutter, GPtrArray *actions, GArray *loops)
{
    guint kept = 0;
    for (guint start = 0; start < actions->len;) {
        guint span = 1, rounds = 1;
        for (guint tried = 1; tried <= MAX_SPAN && start + tried < actions->len; tried++) {
            guint found = rounds_at(cutter, actions, start, tried);
            if (found > KEPT_ROUNDS && found * tried > rounds * span) {
                span = tried;
                rounds = found;
            }
        }
        if (rounds > 1) {
            Loop loop = {action_at(actions, start + span)->order,
                         action_at(actions, start + KEPT_ROUNDS * span - 1)->order, rounds};
            g_array_append_val(loops, loop);
        }
        for (guint i = 0; i < rounds * span; i++, start++) {
            if (i < KEPT_ROUNDS * span)
                actions->pdata[kept++] = actions->pdata[start];
            else
                note_of(cutter, action_at(actions, start))->is_cut = true;
        }
    }
    g_ptr_array_set_size(actions, (int)kept);
}

/* --- Choosing --- */

/* Adds the action and the makers of its objects, or nothing if they do not all fit. */
static bool choose(const Cutter *cutter, GPtrArray *chosen, const Action *action)
{
    if (g_ptr_array_find(chosen, action, NULL))
        return true;
    guint before = chosen->len;
    bool fits = before < MAX_SLICE_ACTIONS;
    g_ptr_array_add(chosen, (Action *)action);
    for (guint at = 0; fits && at < action->count; at++) {
        const Object *object = action->arguments[at].object;
        fits = !object ||
               (!note_of(cutter, object->maker)->is_cut && choose(cutter, chosen, object->maker));
    }
    if (!fits)
        g_ptr_array_set_size(chosen, (int)before);
    return fits;
}

static void choose_with_releases(const Cutter *cutter, GPtrArray *chosen, const Action *action)
{
    guint before = chosen->len;
    choose(cutter, chosen, action);
    for (guint i = before; i < chosen->len; i++) {
        for (guint at = 0; at < action_at(chosen, i)->count; at++) {
            const Object *product = action_at(chosen, i)->arguments[at].product;
            if (product && product->releaser)
                choose(cutter, chosen, product->releaser);
        }
    }
}

static int by_order(const void *left, const void *right)
{
    return (int)(*(Action *const *)left)->order - (int)(*(Action *const *)right)->order;
}

static int by_rank(const void *left, const void *right, void *cutter)
{
    const Action *one = *(Action *const *)left, *other = *(Action *const *)right;
    guint rank = note_of(cutter, one)->rank, other_rank = note_of(cutter, other)->rank;
    int reach = one->function ? one->function->reach : 0;
    int other_reach = other->function ? other->function->reach : 0;
    if (rank != other_rank)
        return rank < other_rank ? -1 : 1;
    return rank == 0 && reach != other_reach ? (reach < other_reach) - (reach > other_reach)
                                             : by_order(left, right);
}

/* First each kind of change, then its second time, then each kind of question, then the rest. */
static void sort_by_worth(const Cutter *cutter, GPtrArray *actions)
{
    g_autoptr(GHashTable) times = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < actions->len; i++) {
        Note *note = note_of(cutter, action_at(actions, i));
        void *signature = GSIZE_TO_POINTER(note->signature);
        guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(times, signature));
        g_hash_table_insert(times, signature, GUINT_TO_POINTER(earlier + 1));
        bool is_question = note->only_looks && !note->is_sizer;
        note->rank = is_question ? 2 + (earlier > 0) : earlier < KEPT_ROUNDS ? earlier : 3;
    }
    g_ptr_array_sort_with_data(actions, by_rank, (void *)cutter);
}

/* Where an object reads one input after another, only the first, and calls of a new kind, stay. */
static void keep_first_session(const Cutter *cutter, GPtrArray *actions, const Action *reader)
{
    g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
    const Argument *document = action_document(reader);
    bool is_over = false;
    guint kept = 0;
    for (guint i = 0; i < actions->len; i++) {
        const Action *action = action_at(actions, i);
        bool is_new = g_hash_table_add(kinds, GSIZE_TO_POINTER(note_of(cutter, action)->signature));
        is_over |= action->function && action->function == reader->function &&
                   action->order > reader->order && !document->is_piece;
        if (!is_over || is_new)
            actions->pdata[kept++] = (Action *)action;
    }
    g_ptr_array_set_size(actions, (int)kept);
}

static void mark_loop(Slice *slice, const Loop *loop)
{
    SliceStep *last = NULL;
    guint span = 0;
    for (SliceStep *step = slice->steps; step < slice->steps + slice->count; step++) {
        if (step->action->order < loop->first || step->action->order > loop->last)
            continue;
        span += step->action->kind == ACTION_CALL || step->action->kind == ACTION_MAKE;
        last = step->action->kind == ACTION_CALL ? step : last;
    }
    if (last && loop->rounds > last->repeats) {
        last->repeats = loop->rounds;
        last->span = span;
    }
}

/* Returns false, having visited nothing, if it is too long and `must_fit`. */
static bool cut(const Cutter *cutter, const GPtrArray *group, bool must_fit)
{
    g_autoptr(GPtrArray) actions = without_noise(cutter, group);
    g_autoptr(GArray) loops = g_array_new(false, false, sizeof(Loop));
    for (int depth = 0; depth < LOOP_DEPTH; depth++)
        cut_loops(cutter, actions, loops);
    bool is_cut = !must_fit || actions->len <= MAX_SLICE_ACTIONS;

    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const Action *reader = is_cut ? main_reader(actions) : NULL;
    if (reader && actions->len > MAX_SLICE_ACTIONS)
        keep_first_session(cutter, actions, reader);
    if (reader)
        choose_with_releases(cutter, chosen, reader);
    sort_by_worth(cutter, actions);
    for (guint i = 0; is_cut && i < actions->len && chosen->len < MAX_SLICE_ACTIONS; i++)
        choose_with_releases(cutter, chosen, action_at(actions, i));
    for (guint i = 0; i < group->len; i++)
        note_of(cutter, action_at(group, i))->is_cut = false;

    g_ptr_array_sort(chosen, by_order);
    reader = main_reader(chosen);
    Slice slice = {.count = chosen->len, .document = reader ? action_document(reader) : NULL};
    bool has_call = false;
    for (guint i = 0; i < chosen->len; i++) {
        slice.steps[i].action = action_at(chosen, i);
        has_call |= action_at(chosen, i)->kind == ACTION_CALL;
    }
    for (guint i = 0; i < loops->len; i++)
        mark_loop(&slice, &g_array_index(loops, Loop, i));
    if (has_call)
        cutter->visit(&slice, cutter->context);
    return is_cut;
}

/* --- Groups --- */

static guint group_of(Note *notes, guint order)
{
    while (notes[order].group != order)
        order = notes[order].group = notes[notes[order].group].group;
    return order;
}

static void join(Note *notes, const Action *one, const Action *other)
{
    guint first = group_of(notes, one->order), second = group_of(notes, other->order);
    notes[MAX(first, second)].group = MIN(first, second);
}

static bool has_objects(const Action *action)
{
    for (guint at = 0; at < action->count; at++) {
        if (action->arguments[at].object)
            return true;
    }
    return false;
}

static void take_note(Note *notes, const Action *action)
{
    Note *note = &notes[action->order];
    *note =
        (Note){action->order, action->order, action_signature(action), action_only_looks(action)};
    for (guint at = action->count; !action->is_lost && at--;) {
        const Object *object = action->arguments[at].object;
        note->signature = hash_mix(note->signature, action->arguments[at].form);
        if (object) {
            join(notes, action, object->maker);
            note->family = notes[object->maker->order].family;
        }
    }
    const Action *sizer = action->is_lost ? NULL : action->sizer;
    if (!sizer || sizer->is_lost)
        return;
    notes[sizer->order].is_sizer = true;
    /* One that only computes, such as the bound of an output, belongs to its first user. */
    if (!has_objects(sizer) && !action_document(sizer) &&
        notes[sizer->order].family == sizer->order &&
        group_of(notes, sizer->order) == sizer->order && sizer->function != action->function) {
        join(notes, action, sizer);
        notes[sizer->order].family = note->family;
    }
}

/* Arrays of the actions that have the same group, or family, in order. */
static GPtrArray *partition(const Cutter *cutter, const GPtrArray *actions, bool by_family)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < actions->len; i++) {
        const Action *action = action_at(actions, i);
        if (action->is_lost)
            continue;
        void *key = GUINT_TO_POINTER(by_family ? note_of(cutter, action)->family
                                               : group_of(cutter->notes, action->order));
        GPtrArray *part = g_hash_table_lookup(by_key, key);
        if (!part) {
            g_ptr_array_add(parts, part = g_ptr_array_new());
            g_hash_table_insert(by_key, key, part);
        }
        g_ptr_array_add(part, (Action *)action);
    }
    return parts;
}

void slices_cut(const History *history, SliceVisitor *visit, void *context)
{
    g_autofree Note *notes = g_new0(Note, history->actions->len);
    Cutter cutter = {notes, visit, context};
    for (guint i = 0; i < history->actions->len; i++)
        take_note(notes, action_at(history->actions, i));
    g_autoptr(GPtrArray) groups = partition(&cutter, history->actions, false);
    for (guint i = 0; i < groups->len; i++) {
        if (cut(&cutter, groups->pdata[i], true))
            continue;
        g_autoptr(GPtrArray) families = partition(&cutter, groups->pdata[i], true);
        for (guint j = 0; j < families->len; j++)
            cut(&cutter, families->pdata[j], false);
    }
}
