#include "planner/operations/groups.h"

#define MIN_OPERATIONS 300
#define MAX_LEADERS 16
#define MIN_GAIN 300

void groups_of(const Operation *operation, const ObjectType *types[static GROUPS_OF_OPERATION])
{
    types[0] = operation_subject(operation);
    types[1] = types[2] = NULL;
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Slot *slot = &operation->slots[i];
        if (slot->type && slot->type->is_wanted && slot->type != types[0])
            types[slot->give == GIVE_OBJECT ? 1 : 2] = slot->type;
    }
}

bool groups_are_needed(const Repertoire *repertoire)
{
    return repertoire->operations->len >= MIN_OPERATIONS;
}

typedef struct {
    Operation *operation;
    int amount;
} Share;

static int least_first(const void *one, const void *other)
{
    return ((const Share *)one)->amount - ((const Share *)other)->amount;
}

/* Code counts for the smallest operation that reaches it, since a large one reaches nearly all. */
void groups_find_leaders(const Repertoire *repertoire)
{
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(Share));
    for (guint i = 0; groups_are_needed(repertoire) && i < repertoire->operations->len; i++) {
        Operation *operation = repertoire->operations->pdata[i];
        if (operation->function && !operation->enables)
            g_array_append_val(shares, ((Share){operation, operation_reach(operation)}));
    }
    g_array_sort(shares, least_first);
    g_autofree bool *reached = g_new0(bool, repertoire->api->routines->len + 1);
    for (guint i = 0; i < shares->len; i++) {
        Share *share = &g_array_index(shares, Share, i);
        share->amount = api_reach(repertoire->api, share->operation->function, reached);
    }
    g_array_sort(shares, least_first);
    for (guint i = shares->len - MIN(shares->len, MAX_LEADERS); i < shares->len; i++) {
        const Share *share = &g_array_index(shares, Share, i);
        share->operation->leads = share->amount >= MIN_GAIN;
    }
}
