#include "probe/sources/agent_library.h"

#include "base/embed.h"

DS_EMBED(ds_agent_image, "libdeoptscope.so");

struct ds_library ds_agent_library(void)
{
    return (struct ds_library){"libdeoptscope.so", ds_agent_image,
                               (uintptr_t)ds_agent_image_end - (uintptr_t)ds_agent_image};
}
