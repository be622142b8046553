#include "cli/commands.h"
#include "cli/console.h"

int ds_command_serve(int argc, char **argv)
{
    (void)argc;
    return ds_fail(ds_error_create(DS_ERROR_UNSUPPORTED, "%s is not built yet", argv[0]));
}
