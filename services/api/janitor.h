/* All periodic upkeep. Every replica runs a janitor; they pass over each other's rows. */
#pragma once

#include "service/service.h"

/* Works on the main thread until the service stops. */
void janitor_run(Service *service);
