// Each command takes its own arguments, with "deoptscope NAME" first, and returns the exit status.
#pragma once

enum ds_exit_status {
    DS_EXIT_OK = 0,
    DS_EXIT_FAILED = 1,
    DS_EXIT_USAGE = 2,
    DS_EXIT_FINDING = 3,
};

int ds_command_attach(int argc, char **argv);
int ds_command_bench(int argc, char **argv);
int ds_command_diff(int argc, char **argv);
int ds_command_heal(int argc, char **argv);
int ds_command_list(int argc, char **argv);
int ds_command_report(int argc, char **argv);
int ds_command_run(int argc, char **argv);
int ds_command_serve(int argc, char **argv);
int ds_command_top(int argc, char **argv);
