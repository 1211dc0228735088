/* Concludes who must release the pointers that a function hands out. */
#pragma once

#include "apimodel/api.h"

/* Sets the ownership of the result and of each ROLE_RESULT. The roles must have been assigned. */
void ownership_assign(const Api *api, ApiFunction *function);
