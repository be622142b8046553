// Runs a fuzz target as a unit test: the program NAME_test replays each file of corpus/NAME.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "tests/fuzz/fuzz.h"

static void replay(const char *path)
{
    print_message("%s\n", path);
    DS_CLEANUP(fclose) FILE *file = fopen(path, "rb");
    struct stat status = {0};
    assert_true(file && fstat(fileno(file), &status) == 0);
    DS_CLEANUP(free) uint8_t *data = ds_alloc(status.st_size, 1);
    assert_int_equal(fread(data, 1, status.st_size, file), status.st_size);
    LLVMFuzzerTestOneInput(data, status.st_size);
}

static void the_corpus_breaks_nothing(void **state)
{
    (void)state;
    const char *program = program_invocation_short_name;
    DS_CLEANUP(free)
    char *pattern =
        ds_format(DS_FUZZ_CORPUS "/%.*s/*", (int)(strlen(program) - strlen("_test")), program);
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        replay(files.gl_pathv[i]);
    globfree(&files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_corpus_breaks_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
