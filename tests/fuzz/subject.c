#include "tests/fuzz/subject.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/fuzz/fuzz.h"

#define CLASS_PATH "tests/fuzz" // tests run in the build folder

struct subject subject_start(const char *java)
{
    int input[2], output[2];
    REQUIRE(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0);
    pid_t pid = fork();
    REQUIRE(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execl(java, java, "-Xbatch", "-XX:PerMethodRecompilationCutoff=3", "-XX:-UsePerfData",
              "-cp", CLASS_PATH, "Subject", NULL);
        _exit(EXIT_FAILURE);
    }
    close(input[0]);
    close(output[1]);
    char reply = 0;
    REQUIRE(read(output[0], &reply, 1) == 1 && reply == 'r');
    REQUIRE(kill(pid, SIGSTOP) == 0 && waitpid(pid, NULL, WUNTRACED) == pid);
    close(output[0]);

    struct subject subject = {.input = input[1]};
    REQUIRE(!ds_process_open(pid, &subject.process));
    return subject;
}

void subject_end(struct subject *subject)
{
    kill(subject->process->pid, SIGKILL);
    waitpid(subject->process->pid, NULL, 0);
    ds_process_close(subject->process);
    close(subject->input);
}
