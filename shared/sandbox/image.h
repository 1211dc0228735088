/* The images of the Docker back end. */
#pragma once

#include "step/step.h"

/* The name of a language's runtime image. */
const char *image_for(const Config *config, Language language);

/* Whether the daemon has the image. Fails with FAULT_NOT_FOUND if it answers that it has not. */
MUST_CHECK bool image_find(const Config *config, const char *name, GError **error);

/* Under SHERPA_DOCKER_WAIT, fails while the daemon is away or lacks the runtime image. */
MUST_CHECK bool image_check_awaited(const Config *config, GError **error);

/*
 * Makes sure that the step's job can open sandboxes: pulls the image that its spec names, or builds
 * the language's runtime image, unless the daemon has it. Bubblewrap needs none.
 */
MUST_CHECK bool image_make_ready(const Step *step, Language language, GError **error);
