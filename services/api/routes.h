/* The table of routes, and everything that happens to a request before and after its handler. */
#pragma once

#include "service/http.h"

/* The two halves of an HttpHandler. Their context is an Api. */
size_t routes_body_limit(const HttpRequest *request, void *context);
void routes_answer(HttpRequest *request, void *context);
