#include "planner/operations/proposals.h"

#include "calls/input.h"
#include "planner/mining/specimens.h"
#include "planner/operations/drafting.h"

#include <string.h>

#define MAX_SETTINGS 40
#define DOCUMENTS_FOR_READER 6
#define MAX_PIPES 200
#define MAX_ENABLERS 8
#define MIN_LANGUAGE_REACH 150 /* a text that reaches this much is a language of its own */
#define MAX_SMALL_DOCUMENT_BYTES 600
#define PROGRAMS_PER_GOAL 40

typedef struct {
    const Operation *operation;
    guint8 repeats;
    guint8 span;
    guint32 choices[INPUT_CHOICES];
    GBytes *text;     /* or NULL */
    bool picks_older; /* objects, and so none that is null by default */
} Move;

typedef struct {
    const Repertoire *repertoire;
    Material material;
    GPtrArray *small; /* the quick documents, and a large one that is the best; never empty */
    GPtrArray *programs;
    GRand *random;
} Proposer;

static void add_move(const Proposer *proposer, Input *input, const Move *move)
{
    StepHead head = {input_operation(move->operation->name), move->repeats, move->span};
    memcpy(head.choices, move->choices, sizeof head.choices);
    memset(head.picks, move->picks_older, sizeof head.picks);
    if (g_ptr_array_find(proposer->repertoire->operations, move->operation, NULL))
        input_add_step(input, head, move->text);
}

static void propose(const Proposer *proposer, GBytes *document, const Move *moves, size_t count)
{
    g_autoptr(Input) input = input_new(document);
    for (size_t i = 0; i < count; i++)
        add_move(proposer, input, &moves[i]);
    g_ptr_array_add(proposer->programs, input_write(input));
}

static GBytes *any_of(const Proposer *proposer, const GPtrArray *items)
{
    return items->len ? items->pdata[g_rand_int_range(proposer->random, 0, (gint32)items->len)]
                      : NULL;
}

static Move varied(const Proposer *proposer, const Operation *operation)
{
    Move move = {operation, .text = any_of(proposer, proposer->material.phrases)};
    for (int i = 0; i < INPUT_CHOICES; i++)
        move.choices[i] = g_rand_boolean(proposer->random) ? 0 : g_rand_int(proposer->random) % 16;
    return move;
}

static const Operation *operation_at(const Proposer *proposer, guint position)
{
    return proposer->repertoire->operations->pdata[position];
}

static void propose_alone(const Proposer *proposer, const Operation *operation)
{
    Move plain = {operation, .text = any_of(proposer, proposer->material.phrases)};
    propose(proposer, proposer->small->pdata[0], &plain, 1);

    Move other = {operation, .repeats = operation_is_fed(operation) ? INPUT_TO_THE_END : 1,
                  .text = plain.text};
    for (int i = 0; i < INPUT_CHOICES; i++)
        other.choices[i] = 1;
    propose(proposer, any_of(proposer, proposer->small), &other, 1);

    bool reads = operation->traits & TRAIT_DOCUMENT || operation_is_fed(operation);
    for (int i = 0; i < (reads ? DOCUMENTS_FOR_READER : 1); i++) {
        Move move = i % 2 ? plain : varied(proposer, operation);
        move.repeats = operation_is_fed(operation) ? INPUT_TO_THE_END : 0;
        propose(proposer, any_of(proposer, proposer->small), &move, 1);
    }
}

/* The operation by which an object of the type best reads the document, or NULL. */
static const Operation *reader_of(const Proposer *proposer, const ObjectType *type)
{
    const Operation *best = NULL;
    for (guint i = 0; i < proposer->repertoire->operations->len; i++) {
        const Operation *operation = operation_at(proposer, i);
        bool reads = operation_subject(operation) == type && draft_merit(operation) > 0 &&
                     !(operation->slots[operation->subject].traits & TRAIT_FEEDS);
        if (reads && (!best || draft_merit(operation) > draft_merit(best)))
            best = operation;
    }
    return type->loader && !(best && operation_is_fed(best)) ? type->loader : best;
}

static bool sets_up(const Operation *operation, const ObjectType *type)
{
    return operation->traits & TRAIT_SETTING && object_type_is(type, operation_subject(operation));
}

/* The calls that set an object up only show their worth when the document is then read. */
static void propose_settings(const Proposer *proposer, const ObjectType *type,
                             const Operation *reader)
{
    const GPtrArray *operations = proposer->repertoire->operations;
    Move moves[MAX_SETTINGS + 1];
    size_t count = 0;
    for (guint i = 0; i < operations->len; i++) {
        const Operation *setting = operation_at(proposer, i);
        if (!sets_up(setting, type))
            continue;
        Move pair[] = {{setting, .choices = {1}}, {reader}};
        propose(proposer, any_of(proposer, proposer->small), pair, G_N_ELEMENTS(pair));
        if (count < MAX_SETTINGS && api_find_role(setting->function, ROLE_CALLBACK))
            moves[count++] = (Move){setting};
    }
    moves[count] = (Move){reader};
    for (guint i = 0; i < operations->len * DOCUMENTS_FOR_READER; i++) {
        const Operation *other = operation_at(proposer, i / DOCUMENTS_FOR_READER);
        bool prepares = (operation_gives(other, type) && !(other->traits & TRAIT_DOCUMENT)) ||
                        (other->traits & TRAIT_SETTING && operation_subject(other) == type &&
                         !api_find_role(other->function, ROLE_CALLBACK));
        Move pair[] = {varied(proposer, other), {reader}};
        if (prepares && (other->subject < 0 || reader_of(proposer, operation_subject(other))))
            propose(proposer, any_of(proposer, proposer->small), pair, G_N_ELEMENTS(pair));
    }
    for (guint i = 0; count > 1 && i < proposer->material.documents->len; i += 2)
        propose(proposer, proposer->material.documents->pdata[i], moves, count + 1);
}

/* Each document is read with another of the library's objects behind the callbacks. */
static void propose_delegates(const Proposer *proposer, const ObjectType *type,
                              const Operation *reader)
{
    const GPtrArray *documents = proposer->material.documents;
    for (guint i = 0; i < proposer->repertoire->operations->len; i++) {
        const Operation *user = operation_at(proposer, i);
        const ObjectType *context = user->context < 0 ? NULL : user->slots[user->context].type;
        if (!context || !context->makers[0] ||
            !(operation_gives(user, type) || operation_subject(user) == type))
            continue;
        for (guint j = 0; j < MIN(documents->len, MAX_PIPES); j++) {
            Move moves[] = {varied(proposer, context->makers[0]), varied(proposer, user), {reader}};
            moves[1].picks_older = true;
            propose(proposer, documents->pdata[j], moves, G_N_ELEMENTS(moves));
        }
    }
}

/* Fills `moves` with the fewest calls that turn on all that the type can read. Gives their number.
 */
static size_t enable_all(const Proposer *proposer, const ObjectType *type, Move *moves)
{
    const Api *api = proposer->repertoire->api;
    g_autofree bool *reached = g_new0(bool, api->routines->len + 1);
    size_t count = 0;
    for (; count < MAX_ENABLERS; count++) {
        int best_gain = 0;
        for (guint i = 0; i < proposer->repertoire->operations->len; i++) {
            const Operation *operation = operation_at(proposer, i);
            if (!operation->enables || !sets_up(operation, type))
                continue;
            g_autofree bool *more = g_memdup2(reached, api->routines->len + 1);
            int gain = api_reach(api, operation->function, more);
            moves[count] = gain > best_gain ? (Move){operation} : moves[count];
            best_gain = MAX(best_gain, gain);
        }
        if (!best_gain)
            break;
        api_reach(api, moves[count].operation->function, reached);
    }
    return count;
}

/* Whether it may move its object on in what that reads, and with `gives_data` fills a buffer. */
static bool pulls(const Operation *operation, const ObjectType *type, bool gives_data)
{
    return operation->function && operation_subject(operation) == type &&
           operation->slots[operation->subject].traits & TRAIT_CHANGED &&
           !(operation->traits & TRAIT_SETTING) && !operation_takes_input(operation) &&
           !(operation->slots[operation->subject].traits & (TRAIT_TAKEN | TRAIT_SPENT)) &&
           (api_find_role(operation->function, ROLE_OUTPUT) != NULL) == gives_data;
}

/* Once its formats are on, an object reads the document by a loop: the next entry, and its data. */
static void propose_loops(const Proposer *proposer, const ObjectType *type, const Operation *reader)
{
    const GPtrArray *documents = proposer->material.documents;
    guint operations = proposer->repertoire->operations->len;
    Move moves[MAX_ENABLERS + 3] = {0};
    size_t count = enable_all(proposer, type, moves);
    g_autoptr(GPtrArray) nexts = g_ptr_array_new();
    g_autoptr(GPtrArray) reads = g_ptr_array_new();
    for (guint i = 0; i < 2 * operations; i++) {
        if (pulls(operation_at(proposer, i / 2), type, i % 2))
            g_ptr_array_add(i % 2 ? reads : nexts, (void *)operation_at(proposer, i / 2));
    }
    guint pairs = nexts->len * reads->len;
    for (guint i = 0; i < MIN(pairs * (count ? documents->len : 1), MAX_PIPES); i++) {
        moves[count] = (Move){reader};
        moves[count + 1] = (Move){nexts->pdata[i % nexts->len]};
        moves[count + 2] = (Move){reads->pdata[i / nexts->len % reads->len], INPUT_TO_THE_END, 1};
        propose(proposer, documents->pdata[(i + i / pairs) % documents->len], moves, count + 3);
    }
}

static bool takes_from(const Operation *sink, const Operation *source)
{
    for (int i = 0; i < POSITION_RECEIVER; i++) {
        const Slot *slot = &sink->slots[i];
        if (slot->give == GIVE_OBJECT && i != sink->subject && operation_gives(source, slot->type))
            return true;
    }
    return false;
}

/* What one stream gives goes into another, piece by piece. */
static void propose_pipes(const Proposer *proposer)
{
    const GPtrArray *documents = proposer->material.documents;
    guint count = proposer->repertoire->operations->len;
    guint pipes = 0;
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; operation_is_fed(operation_at(proposer, i)) && j < count; j++) {
            Move moves[] = {{operation_at(proposer, i)},
                            {operation_at(proposer, j), INPUT_TO_THE_END, 1}};
            if (!takes_from(moves[1].operation, moves[0].operation))
                continue;
            for (guint k = 0; k < documents->len && pipes++ < MAX_PIPES; k++)
                propose(proposer, documents->pdata[k], moves, G_N_ELEMENTS(moves));
        }
    }
}

static bool writes(const Operation *operation)
{
    const ObjectType *subject = operation_subject(operation);
    return operation->function &&
           (api_find_role(operation->function, ROLE_OUTPUT) ||
            api_find_role(operation->function, ROLE_PATH) || (subject && subject->output.pointer) ||
            operation->slots[POSITION_RESULT].traits & TRAIT_OWNED);
}

/* A decoder gets far only with what the library's own encoder wrote. */
static void propose_round_trips(const Proposer *proposer)
{
    guint count = proposer->repertoire->operations->len;
    guint trips = 0;
    for (guint i = 0; i < count; i++) {
        const Operation *encoder = operation_at(proposer, i);
        bool is_encoder = encoder->traits & TRAIT_DOCUMENT && writes(encoder) &&
                          !encoder->slots[POSITION_RESULT].type;
        for (guint j = 0; is_encoder && j < count; j++) {
            Move moves[] = {{encoder}, {operation_at(proposer, j)}};
            if (i != j && moves[1].operation->traits & TRAIT_DOCUMENT &&
                writes(moves[1].operation) && trips++ < MAX_PIPES)
                propose(proposer, any_of(proposer, proposer->small), moves, G_N_ELEMENTS(moves));
        }
    }
}

/* The operation that reads the largest language besides the document's gets every phrase. */
static void propose_phrases(const Proposer *proposer)
{
    const Operation *best = NULL;
    for (guint i = 1; i < proposer->repertoire->operations->len; i++) {
        const Operation *operation = operation_at(proposer, i);
        if (operation->function && operation->subject >= 0 &&
            api_takes_input(operation->function) && !(operation->traits & TRAIT_DOCUMENT) &&
            operation_reach(operation) > (best ? operation_reach(best) : MIN_LANGUAGE_REACH))
            best = operation;
    }
    const GPtrArray *phrases = proposer->material.phrases;
    for (guint i = 0; best && i < phrases->len; i++)
        propose(proposer, any_of(proposer, proposer->small),
                &(Move){best, .text = phrases->pdata[i]}, 1);
}

/* A large library reads several formats, and which sample is of which shows only in a run. */
static void propose_leader(const Proposer *proposer, const Operation *leader)
{
    const GPtrArray *documents = proposer->material.documents;
    const GPtrArray *phrases = proposer->material.phrases;
    bool takes_phrase = operation_takes_input(leader) && !(leader->traits & TRAIT_DOCUMENT);
    for (guint i = 0; i < MIN((takes_phrase ? phrases : documents)->len, MAX_PIPES); i++) {
        Move move = {leader, .repeats = operation_is_fed(leader) ? INPUT_TO_THE_END : 0,
                     .text = takes_phrase ? phrases->pdata[i] : NULL};
        propose(proposer, takes_phrase ? any_of(proposer, proposer->small) : documents->pdata[i],
                &move, 1);
    }
}

/* Every third program so far comes again for a document in UTF-16. */
static void propose_widened(const Proposer *proposer, const Operation *widen)
{
    for (guint i = 0, count = proposer->programs->len; i < count; i += 3) {
        g_autoptr(Input) narrow =
            input_read(proposer->programs->pdata[i], (InputLayout){.has_steps = true});
        g_autoptr(Input) wide = input_new(narrow->document);
        add_move(proposer, wide, &(Move){widen, .choices = {i % 4}});
        for (guint j = 0; j < narrow->steps->len; j++)
            input_add_step(wide, input_step(narrow, j)->head, input_step(narrow, j)->texts);
        g_ptr_array_add(proposer->programs, input_write(wide));
    }
}

static void proposer_clear(Proposer *proposer)
{
    g_ptr_array_unref(proposer->small);
    g_rand_free(proposer->random);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Proposer, proposer_clear)

static Proposer proposer_for(const Repertoire *repertoire, Material material, guint32 seed)
{
    Proposer proposer = {repertoire, material, g_ptr_array_new(),
                         g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                         g_rand_new_with_seed(seed)};
    for (guint i = 0; i < material.documents->len; i++) {
        size_t size = g_bytes_get_size(material.documents->pdata[i]);
        if (size <= MAX_SMALL_DOCUMENT_BYTES || (i == 0 && size > SPECIMENS_SMALL_BYTES))
            g_ptr_array_add(proposer.small, material.documents->pdata[i]);
    }
    if (!proposer.small->len)
        g_ptr_array_add(proposer.small, material.documents->pdata[0]);
    return proposer;
}

GPtrArray *proposals_make(const Repertoire *repertoire, Material material)
{
    g_auto(Proposer) proposer = proposer_for(repertoire, material, 0);
    const Operation *first = operation_at(&proposer, 0);
    for (guint i = 0; i < material.documents->len; i++)
        propose(&proposer, material.documents->pdata[i],
                &(Move){first, .repeats = operation_is_fed(first) ? INPUT_TO_THE_END : 0}, 1);
    for (guint i = 0; i < repertoire->operations->len; i++)
        propose_alone(&proposer, operation_at(&proposer, i));
    for (guint i = 0; i < repertoire->types->len; i++) {
        const ObjectType *type = repertoire->types->pdata[i];
        const Operation *reader = reader_of(&proposer, type);
        if (!reader)
            continue;
        propose_settings(&proposer, type, reader);
        propose_delegates(&proposer, type, reader);
        propose_loops(&proposer, type, reader);
    }
    propose_pipes(&proposer);
    propose_round_trips(&proposer);
    propose_phrases(&proposer);
    for (guint i = 0; i < repertoire->operations->len; i++) {
        if (operation_at(&proposer, i)->deed == DEED_WIDEN)
            propose_widened(&proposer, operation_at(&proposer, i));
    }
    for (guint i = 1; i < repertoire->operations->len; i++) {
        if (operation_at(&proposer, i)->leads)
            propose_leader(&proposer, operation_at(&proposer, i));
    }
    return proposer.programs;
}

GPtrArray *proposals_for_goals(const Repertoire *repertoire, Material material,
                               const GPtrArray *goals, guint32 seed)
{
    g_auto(Proposer) proposer = proposer_for(repertoire, material, seed);
    for (guint i = 0; i < goals->len * PROGRAMS_PER_GOAL; i++) {
        const Operation *goal = goals->pdata[i % goals->len];
        guint position =
            (guint)g_rand_int_range(proposer.random, 0, (gint32)repertoire->operations->len);
        const Operation *other = operation_at(&proposer, position);
        Move moves[] = {varied(&proposer, other), varied(&proposer, goal)};
        bool is_alone = i / goals->len % 2;
        propose(&proposer, any_of(&proposer, material.documents), moves + is_alone, 2 - is_alone);
    }
    return proposer.programs;
}
