// uthash, set to run out of memory the way everything else does.
#pragma once

#include "base/arena.h"

#define uthash_fatal(message) ds_out_of_memory()
#include <uthash.h>
