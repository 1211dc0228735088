/* Concludes what a caller should pass for each parameter. */
#pragma once

#include "apimodel/api.h"

/* Sets the role and partner of each, from types and uses first, then names and the comment. */
void roles_assign(const Api *api, ApiFunction *function);
