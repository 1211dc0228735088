/* The sandbox of a workflow step. */
#pragma once

#include "sandbox/image.h"
#include "sandbox/sandbox.h"
#include "step/step.h"

/* The step's settings, Stop, name and image, with no network and no mounts yet. */
static inline SandboxSpec sandbox_spec_for(const Step *step)
{
    return (SandboxSpec){
        .config = step->config,
        .stop = step->stop,
        .name = step->name,
        .image =
            *step->spec.image ? step->spec.image : image_for(step->config, step_language(step)),
    };
}
