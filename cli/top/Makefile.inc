deoptscope_SOURCES += cli/top/top.c
