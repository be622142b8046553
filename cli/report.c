#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output.h"
#include "recording/file.h"

struct report_options {
    struct ds_output_options output;
    char **files;
    size_t count;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    struct report_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->output;
        return 0;
    case ARGP_KEY_ARGS:
        options->files = state->argv + state->next;
        options->count = state->argc - state->next;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no RECORDING given; save one with 'deoptscope attach PID -o FILE'");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int report(const struct ds_fleet_recording *recordings, const struct report_options *options)
{
    DS_CLEANUP(ds_fleet_destroy)
    struct ds_fleet *fleet = ds_fleet_create(recordings, options->count);
    DS_FOREACH (node, fleet->nodes) {
        if (node->earlier_files.count)
            ds_say("%s is the newest of %zu recordings of one JVM; the others only supply trends",
                   node->file, node->earlier_files.count + 1);
    }
    return ds_output_fleet(stdout, fleet, &options->output);
}

int ds_command_report(int argc, char **argv)
{
    const struct argp parser = {
        .parser = parse_option,
        .children = (const struct argp_child[]){{.argp = &ds_output_argp}, {0}},
        .args_doc = "RECORDING...",
        .doc = "Report on recordings saved by 'attach -o' or 'run -o'; - is standard input."
               "\vOf several recordings of one JVM, the newest is reported, with trends from the "
               "others. Recordings of several JVMs are ranked, worst first, and compared.\n\n"
               "Examples:\n"
               "  deoptscope report storm.json --format html > storm.html\n"
               "  deoptscope report workers/*.json --fail-on critical",
    };
    struct report_options options = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &options);

    // Every bad file is named, and none is passed over: it may be the sick node's.
    int status = DS_EXIT_OK;
    DS_CLEANUP(free) struct ds_recording **loaded = ds_alloc(options.count, sizeof(*loaded));
    DS_CLEANUP(free) struct ds_fleet_recording *named = ds_alloc(options.count, sizeof(*named));
    for (size_t i = 0; i < options.count; i++) {
        struct ds_error *error = ds_recording_load(options.files[i], &loaded[i]);
        if (error)
            status = ds_fail(error);
        named[i] = (struct ds_fleet_recording){options.files[i], loaded[i]};
    }
    if (status == DS_EXIT_OK)
        status = report(named, &options);
    for (size_t i = 0; i < options.count; i++)
        ds_recording_destroy(loaded[i]);
    return status;
}
