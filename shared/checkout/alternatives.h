/* Other addresses at which a repository may be found. */
#pragma once

#include "origin/origin.h"

/*
 * The URLs to try, in order, when `origin` fails: the same path over HTTPS for one on SSH, since a
 * sandbox has no keys, and then for one on GitHub each of the comma-separated `mirrors`.
 */
GStrv alternatives_for(const Origin *origin, const char *mirrors);
