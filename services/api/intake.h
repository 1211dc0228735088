/* Submissions that come as records of sherpa.tasks.submit. Every replica takes its share. */
#pragma once

#include "bus/bus.h"

/* It lasts until the bus is closed. */
void intake_start(Bus *bus);
