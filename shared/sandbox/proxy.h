/* The proxy settings of a sandbox or an image build that has a network. */
#pragma once

#include "step/step.h"

/* NAME=value strings, from the job's spec or else the service's settings. Empty with no proxy. */
GStrv proxy_environment(const Step *step);
