// Holds a program on uncommon_trap until it is killed. Usage: empty_uprobe OBJECT PID LIBJVM
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    LIBBPF_OPTS(bpf_uprobe_opts, options,
                .func_name = "_ZN14Deoptimization13uncommon_trapEP10JavaThreadii");
    struct bpf_object *object = argc == 4 ? bpf_object__open(argv[1]) : NULL;
    if (!object || bpf_object__load(object) != 0 ||
        !bpf_program__attach_uprobe_opts(bpf_object__next_program(object, NULL),
                                         (pid_t)strtol(argv[2], NULL, 10), argv[3], 0, &options))
        return EXIT_FAILURE;
    fputs("counting nothing\n", stderr);
    pause();
}
