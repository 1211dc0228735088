#pragma once

#include "kind/kind.h"
