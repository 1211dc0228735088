#include "runner/judge/search.h"

#include "apimodel/name.h"

bool search_holds(const Search *search, const Call *call, Fact fact)
{
    return contract_supports(search->contracts, call, fact);
}

bool search_assume(Search *search, const Call *call, const char *argument, Remedy remedy,
                   const char *format, ...)
{
    if (search_holds(search, call, (Fact){FACT_ALLOWED, argument}))
        return false;
    va_list arguments;
    va_start(arguments, format);
    search->guess = (Guess){g_strdup_vprintf(format, arguments), call, argument, remedy.rule,
                            remedy.argument ? remedy.argument : argument};
    va_end(arguments);
    return true;
}

const char *search_type_of(const Search *search, gint64 object)
{
    const Product *product = NULL;
    return calls_maker(search->calls, object, &product) && *product->type ? product->type
                                                                          : "object";
}

const char *search_noun_of(const Search *search, gint64 object)
{
    return name_untagged(search_type_of(search, object));
}

int search_reach_of(const Call *call)
{
    return call->function ? call->function->reach : 0;
}

bool search_is_in_reader(const Search *search)
{
    bool has_bytes = false;
    for (guint i = 0; i < search->calls->calls->len; i++) {
        const Call *call = calls_at(search->calls, i);
        has_bytes |= call_takes_bytes(call);
        if (call_takes_bytes(call) && search_reach_of(call) > search_reach_of(search->faulting) &&
            !call_takes_bytes(search->faulting))
            return false;
    }
    return has_bytes && search->faulting->act == ACT_CALL;
}

int search_count_objects(const Search *search)
{
    int count = 0;
    for (guint i = 0; i < search->calls->calls->len; i++) {
        const Call *maker = calls_at(search->calls, i);
        for (guint j = 0; maker->act != ACT_MAKE && j < maker->products->len; j++) {
            gint64 id = call_product_at(maker, j)->id;
            bool is_needed = false;
            for (guint k = i + 1; k < search->calls->calls->len && !is_needed; k++)
                is_needed = call_is_given(calls_at(search->calls, k), id) ||
                            (calls_at(search->calls, k) == search->faulting &&
                             search->faulting->object == id);
            count += is_needed;
        }
    }
    return count;
}

bool search_is_only_call(const Search *search, const Call *call)
{
    int times = 0;
    for (guint i = 0; i < search->calls->calls->len; i++)
        times += g_str_equal(calls_at(search->calls, i)->operation, call->operation);
    return times == 1;
}
