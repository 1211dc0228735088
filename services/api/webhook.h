/* Tells the operator's webhook of each bug that is new to its project. */
#pragma once

#include "service/service.h"

/* A thread's function, whose argument is the Service. It returns when that stops. */
void *webhook_run(void *service);
