/* The table of routes, and everything that happens to a request before and after its handler. */
#pragma once

#include "service/http.h"

/* An HttpHandler. Its context is an Api. */
void routes_answer(HttpRequest *request, void *context);
