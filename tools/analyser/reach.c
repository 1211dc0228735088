#include "reach.h"

typedef struct {
    int complexity;
    guint first_call, end_of_calls; /* in `callees` */
    guint walk;                     /* the latest that came by */
} Node;

struct Reach {
    Node *nodes; /* by position */
    GArray *callees;
    int *queue;
    guint walks;
};

Reach *reach_new(const GPtrArray *bodies, bool only_made)
{
    Reach *reach = g_new(Reach, 1);
    *reach = (Reach){g_new0(Node, bodies->len + 1), g_array_new(false, false, sizeof(int)),
                     g_new(int, bodies->len + 1)};
    for (guint i = 0; i < bodies->len; i++) {
        const Body *body = bodies->pdata[i];
        guint first = reach->callees->len;
        for (guint j = 0; j < body->calls->len; j++) {
            const Call *call = body->calls->pdata[j];
            if (call->target && (call->is_made || !only_made))
                g_array_append_val(reach->callees, call->target->position);
        }
        reach->nodes[i] = (Node){body->complexity, first, reach->callees->len};
    }
    return reach;
}

void reach_free(Reach *reach)
{
    g_free(reach->queue);
    g_array_unref(reach->callees);
    g_free(reach->nodes);
    g_free(reach);
}

int reach_of(Reach *reach, const Body *body)
{
    guint walk = ++reach->walks, count = 0;
    gint64 complexity = 0;
    reach->queue[count++] = body->position;
    reach->nodes[body->position].walk = walk;
    for (guint next = 0; next < count; next++) {
        Node node = reach->nodes[reach->queue[next]];
        complexity += node.complexity;
        for (guint i = node.first_call; i < node.end_of_calls; i++) {
            int callee = g_array_index(reach->callees, int, i);
            if (reach->nodes[callee].walk != walk)
                reach->queue[count++] = callee;
            reach->nodes[callee].walk = walk;
        }
    }
    return (int)MIN(complexity, G_MAXINT);
}
