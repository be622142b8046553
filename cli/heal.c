#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/heal_rounds.h"

#define DEFAULT_SECONDS 2

enum {
    OPTION_DRY_RUN = 0x100,
    OPTION_RAISE_CUTOFFS,
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct ds_heal_options *options = state->input;
    switch (key) {
    case 'd':
        options->seconds = ds_parse_duration(state, argument);
        return 0;
    case OPTION_DRY_RUN:
        options->dry_run = true;
        return 0;
    case OPTION_RAISE_CUTOFFS:
        options->least_cutoff =
            (uint32_t)ds_parse_number(state, "--raise-cutoffs", argument, 1, INT32_MAX);
        return 0;
    default:
        return ds_parse_only_pid(key, argument, state, &options->pid);
    }
}

int ds_command_heal(int argc, char **argv)
{
    static const struct argp_option option_table[] = {
        {"dry-run", OPTION_DRY_RUN, NULL, 0, "Only print what would change", 0},
        {"raise-cutoffs", OPTION_RAISE_CUTOFFS, "N", 0,
         "First raise both recompilation cutoffs to N; neither is ever lowered", 0},
        {"duration", 'd', "SECONDS", 0, "How long to watch, before and after (default 2)", 0},
        {0},
    };
    const struct argp parser = {
        .options = option_table,
        .parser = parse_option,
        .args_doc = "PID",
        .doc = "End a JVM's cutoff loops without restarting it: HotSpot recompiles each stuck "
               "method once."
               "\vRun it while the JVM is slow. The exit status is 1 if a storm remains, also "
               "after a dry run.\n\n"
               "Examples:\n"
               "  deoptscope heal 4711 --dry-run\n"
               "  deoptscope heal 4711 --raise-cutoffs 10000",
    };
    struct ds_heal_options options = {.seconds = DEFAULT_SECONDS};
    argp_parse(&parser, argc, argv, 0, NULL, &options);
    ds_catch_interrupts();
    bool storm_remains;
    struct ds_error *error = ds_heal_in_rounds(&options, &storm_remains);
    if (error)
        return ds_fail(error);
    return storm_remains ? DS_EXIT_FAILED : DS_EXIT_OK;
}
