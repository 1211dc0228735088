/* A sample of each fuzzer's corpus, less what is known to crash, as one archive. */
#pragma once

#include "workspace/folder.h"

/* `names` has, by the name of each fuzzer in the job, that of its folder in seeds.zip. */
MUST_CHECK bool seeds_write(const Folder *job, const Json *summary, const Json *names,
                            const Folder *into, GError **error);
