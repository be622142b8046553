#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/arena.h"

struct ds_error *ds_error_create(enum ds_error_code code, const char *format, ...)
{
    struct ds_error *error = ds_alloc(1, sizeof(*error));
    error->code = code;
    va_list arguments;
    va_start(arguments, format);
    error->message = ds_vformat(format, arguments);
    va_end(arguments);
    return error;
}

struct ds_error *ds_error_from_errno(const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    DS_CLEANUP(free) char *message = ds_vformat(format, arguments);
    va_end(arguments);

    enum ds_error_code code = DS_ERROR_OTHER;
    if (number == EACCES || number == EPERM)
        code = DS_ERROR_PERMISSION;
    else if (number == ESRCH)
        code = DS_ERROR_GONE;
    return ds_error_create(code, "%s: %s", message, strerror(number));
}

void ds_error_destroy(struct ds_error *error)
{
    if (error)
        free(error->message);
    free(error);
}
