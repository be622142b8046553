// libdeoptscope.so, built into the program: a JVM need not be able to see the installed one.
#pragma once

#include "probe/process/attach.h"

struct ds_library ds_agent_library(void);
