/* Private to the planning of calls, which call.c and objects.c share. */
#pragma once

#include "planner/plain/call.h"

struct Caller {
    const Api *api;
    Catalog *catalog;
    GPtrArray *calls;    /* owns every CallTree */
    GHashTable *made;    /* CallTree by Maker; NULL for one that fails, or is being planned */
    GHashTable *writers; /* arrays of CallTree by record */
};

/* What a call is planned for. The positions are -1 where there is none. */
typedef struct {
    int product; /* it is to make the object there */
    int subject; /* it is to work on an object that is given there */
} Purpose;

MUST_CHECK CallTree *plan_call(Caller *caller, const ApiFunction *function, Purpose purpose,
                               GError **error);

/* Decides where the object at a position comes from, a method's own included. */
MUST_CHECK bool supply_object(Caller *caller, CallTree *call, int position, GError **error);

/* Refuses a call whose objects may change hands, once all are supplied. */
MUST_CHECK bool check_custody(const CallTree *call, GError **error);
