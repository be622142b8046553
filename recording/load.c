#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "recording/file.h"
#include "recording/limits.h"
#include "recording/schema.h"

#define GIVE_A_RECORDING "give a file saved by 'deoptscope attach PID -o FILE'"
#define COPY_IT_AGAIN "copy it again, or record anew with 'deoptscope attach PID -o FILE'"
#define IS_UTF_16 "it is encoded as UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FIRST_READ_BYTES 65536

// The parser blames the start of a half-written escape, word or character, not the end of input.
#define LONGEST_BROKEN_TOKEN 12

/** Files that are easily mistaken for a recording, by their first bytes. */
static const struct {
    const char *magic, *explanation;
} lookalikes[] = {
    {"\xff\xfe", IS_UTF_16},
    {"\xfe\xff", IS_UTF_16},
    {"\x1f\x8b", "it is compressed; unpack it with gunzip"},
    {"FLR", "it is a Java Flight Recorder file; " GIVE_A_RECORDING},
};

static struct ds_error *refuse(const char *name, const char *explanation)
{
    return ds_error_create(DS_ERROR_BAD_DATA, "cannot read recording %s: %s", name, explanation);
}

/** Complete @p cause, if there is one, with the file's name and a remedy. */
static struct ds_error *explain(const char *name, struct ds_error *cause, const char *remedy)
{
    if (!cause)
        return NULL;
    DS_CLEANUP(free) char *explanation = ds_format("%s; %s", cause->message, remedy);
    ds_error_destroy(cause);
    return refuse(name, explanation);
}

static bool starts_with(const char *text, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/** Why @p text can't be JSON, judging by its start, or NULL. */
static const char *judge_start(const char *text, size_t size)
{
    for (size_t i = 0; i < DS_ARRAY_LENGTH(lookalikes); i++) {
        if (starts_with(text, size, lookalikes[i].magic))
            return lookalikes[i].explanation;
    }
    if (size >= 2 && (memcmp(text, "{\0", 2) == 0 || memcmp(text, "\0{", 2) == 0))
        return IS_UTF_16;

    size_t first = 0;
    while (first < size && text[first] && strchr(" \t\r\n", text[first]))
        first++;
    if (first == size)
        return "it is empty; " COPY_IT_AGAIN;
    return text[first] == '{' || text[first] == '[' ? NULL : "it is not JSON; " GIVE_A_RECORDING;
}

static struct ds_error *parse_json(const char *name, const char *text, size_t size, json_t **ret)
{
    const char *objection = judge_start(text, size);
    if (objection)
        return refuse(name, objection);
    bool unfinished = false;
    DS_TRY(explain(name, ds_recording_check_limits(text, size, &unfinished), GIVE_A_RECORDING));

    // NUL is let through so that the decoder can say where it is.
    json_error_t error;
    *ret = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (*ret)
        return NULL;
    if (unfinished && (size_t)error.position + LONGEST_BROKEN_TOKEN >= size)
        return refuse(name, "it is cut short (truncated); " COPY_IT_AGAIN);
    return explain(name,
                   ds_error_create(DS_ERROR_BAD_DATA,
                                   "it is not valid JSON at line %d, column %d (%s)", error.line,
                                   error.column, error.text),
                   COPY_IT_AGAIN);
}

static struct ds_error *check_format(const char *name, const json_t *document)
{
    const char *format = json_string_value(json_object_get(document, "format"));
    if (format && strcmp(format, "deoptscope-report") == 0)
        return refuse(name, "it is a JSON report, not a recording; " GIVE_A_RECORDING);
    if (!format || strcmp(format, DS_RECORDING_FORMAT) != 0)
        return refuse(name, "it is JSON, but not a deoptscope recording; " GIVE_A_RECORDING);

    double version = json_number_value(json_object_get(document, "version"));
    if (version > DS_RECORDING_VERSION)
        return explain(name,
                       ds_error_create(DS_ERROR_BAD_DATA,
                                       "its format version %g is newer than this release's %d",
                                       version, DS_RECORDING_VERSION),
                       "upgrade deoptscope");
    if (version < 1)
        return refuse(name, "its format version is missing or invalid; " COPY_IT_AGAIN);
    return NULL;
}

struct ds_error *ds_recording_parse(const char *name, const char *text, size_t size,
                                    struct ds_recording **ret)
{
    size_t mark = starts_with(text, size, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    DS_CLEANUP(json_decref) json_t *document = NULL;
    DS_TRY(parse_json(name, text + mark, size - mark, &document));
    DS_TRY(check_format(name, document));
    return explain(name, ds_recording_decode(document, ret), "it is damaged, so " COPY_IT_AGAIN);
}

struct ds_error *ds_recording_load(const char *path, struct ds_recording **ret)
{
    DS_CLEANUP(close)
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return explain(path, ds_error_from_errno("it can't be opened"),
                       "check the path and its permissions");
    if (S_ISDIR(status.st_mode))
        return refuse(path, "it is a directory; name the recordings in it, as in DIRECTORY/*.json");
    DS_TRY(explain(path, ds_recording_check_size(status.st_size), GIVE_A_RECORDING));

    // A pipe has no size to go by.
    DS_CLEANUP(ds_arena_clear) struct ds_arena arena = {0};
    size_t size = 0, capacity = status.st_size + FIRST_READ_BYTES;
    char *text = ds_arena_resize(&arena, NULL, capacity, 1);
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, text + size, capacity - size)));) {
        if (got < 0)
            return explain(path, ds_error_from_errno("reading failed"), COPY_IT_AGAIN);
        size += got;
        DS_TRY(explain(path, ds_recording_check_size(size), GIVE_A_RECORDING));
        if (size == capacity) {
            capacity += capacity / 2;
            text = ds_arena_resize(&arena, text, capacity, 1);
        }
    }
    return ds_recording_parse(path, text, size, ret);
}
