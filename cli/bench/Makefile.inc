deoptscope_SOURCES += cli/bench/bench.c
